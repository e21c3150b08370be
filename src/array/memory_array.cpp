#include "array/memory_array.h"

#include <algorithm>

#include "array/read_selection.h"
#include "common/error.h"

namespace beacon {

MemoryArray::MemoryArray(Shape shape, size_t element_size, Bytes elements)
    : Array(std::move(shape), element_size), elements_(elements.begin(), elements.end()) {
  if (elements.size() != CellCount(this->shape()) * element_size) throw Error("the elements do not fill the array");
}

void MemoryArray::Read(const Box& box, ReadContext& /*context*/, Block& out) const {
  if (shape().empty()) {
    std::ranges::copy(elements_, out.elements.Reset(elements_.size()).begin());
    return;
  }
  const Shape strides = StridesOf(shape());
  uint64_t offset = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) offset += box.origin[axis] * strides[axis];
  out.shape = box.extent;
  out.elements.Reset(CellCount(box.extent) * element_size());
  CopyStrided(elements_.data() + (offset * element_size()), box.extent, strides, element_size(), out.elements.data());
}

}  // namespace beacon
