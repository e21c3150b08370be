#pragma once

#include <cstdint>
#include <vector>

#include "array/array.h"

namespace beacon {

struct IndexRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool operator==(const IndexRange&) const = default;
};

// Indexes along one axis, as ascending ranges that do not touch.
class IndexSet {
 public:
  IndexSet() = default;
  explicit IndexSet(IndexRange range) { Append(range); }

  // `range` must lie after all that the set holds.
  void Append(IndexRange range);

  IndexSet Intersect(const IndexSet& other) const;

  const std::vector<IndexRange>& ranges() const { return ranges_; }
  uint64_t count() const { return count_; }
  bool empty() const { return count_ == 0; }

  bool operator==(const IndexSet&) const = default;

 private:
  std::vector<IndexRange> ranges_;
  uint64_t count_ = 0;
};

// The cells in the product of one IndexSet an axis.
using Selection = std::vector<IndexSet>;

Selection SelectAll(const Shape& shape);

// How many indexes each axis has.
Shape ShapeOf(const Selection& selection);

// The distance between neighbours on each axis, in C order.
Shape StridesOf(const Shape& shape);

// Steps `position` to the next cell of `shape` in C order. False, and all zeros again, after the last.
bool Advance(Shape& position, const Shape& shape);

}  // namespace beacon
