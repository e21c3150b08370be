#include "array/array.h"

#include <algorithm>

#include "common/checked.h"

namespace beacon {

uint64_t CellCount(const Shape& shape) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  uint64_t cells = 1;
  for (const uint64_t extent : shape) cells = CheckedMultiply(cells, extent);
  return cells;
}

Array::Array(Shape shape, size_t element_size, Shape chunk_shape)
    : shape_(std::move(shape)), element_size_(element_size), chunk_shape_(std::move(chunk_shape)) {
  if (shape_.size() > kMaxRank) throw Error("{} dimensions are more than the limit of {}", shape_.size(), kMaxRank);
  constexpr uint64_t kMaxExtent = uint64_t{1} << 62;
  const auto is_huge = [](uint64_t extent) { return extent > kMaxExtent; };
  if (is_huge(CellCount(shape_)) || std::ranges::any_of(shape_, is_huge)) throw Error("the array has over 2^62 cells");
  if (!is_chunked()) return;
  if (chunk_shape_.size() != shape_.size()) {
    throw Error("the chunks have {} dimensions, but the array has {}", chunk_shape_.size(), shape_.size());
  }
  const uint64_t chunk_bytes = CheckedMultiply(CellCount(chunk_shape_), element_size_);
  if (chunk_bytes == 0 || is_huge(chunk_bytes)) throw Error("a chunk cannot have {} bytes", chunk_bytes);
}

}  // namespace beacon
