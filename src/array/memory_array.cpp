#include "array/memory_array.h"

#include <algorithm>

#include "array/read_selection.h"
#include "common/error.h"

namespace beacon {

uint64_t FirstCell(const Shape& shape, const Box& box) {
  uint64_t cell = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) cell = (cell * shape[axis]) + box.origin[axis];
  return cell;
}

void CopyBox(const uint8_t* first, const Shape& shape, const Shape& extent, size_t element_size, Block& out) {
  out.shape = extent;
  const MutableBytes bytes = out.elements.Reset(CellCount(extent) * element_size);
  if (shape.size() <= 1 || extent == shape) {
    std::copy_n(first, bytes.size(), bytes.begin());
  } else {
    CopyStrided(first, extent, StridesOf(shape), element_size, bytes.data());
  }
}

MemoryArray::MemoryArray(Shape shape, size_t element_size, Bytes elements)
    : Array(std::move(shape), element_size), elements_(elements.begin(), elements.end()) {
  if (elements.size() != CellCount(this->shape()) * element_size) throw Error("the elements do not fill the array");
}

void MemoryArray::Read(const Box& box, ReadContext& /*context*/, Block& out) const {
  CopyBox(elements_.data() + (FirstCell(shape(), box) * element_size()), shape(), box.extent, element_size(), out);
}

}  // namespace beacon
