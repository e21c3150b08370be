#include "array/selection.h"

#include <algorithm>

namespace beacon {

void IndexSet::Append(IndexRange range) {
  if (range.begin >= range.end) return;
  count_ += range.size();
  if (!ranges_.empty() && ranges_.back().end == range.begin) {
    ranges_.back().end = range.end;
  } else {
    ranges_.push_back(range);
  }
}

IndexSet IndexSet::Intersect(const IndexSet& other) const {
  IndexSet both;
  auto a = ranges_.begin();
  auto b = other.ranges_.begin();
  while (a != ranges_.end() && b != other.ranges_.end()) {
    both.Append({std::max(a->begin, b->begin), std::min(a->end, b->end)});
    ++(a->end < b->end ? a : b);
  }
  return both;
}

Selection SelectAll(const Shape& shape) {
  Selection selection;
  selection.reserve(shape.size());
  for (const uint64_t extent : shape) selection.emplace_back(IndexRange{0, extent});
  return selection;
}

Shape ShapeOf(const Selection& selection) {
  Shape shape(selection.size());
  std::ranges::transform(selection, shape.begin(), &IndexSet::count);
  return shape;
}

Shape StridesOf(const Shape& shape) {
  Shape strides(shape.size());
  uint64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool Advance(Shape& position, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

}  // namespace beacon
