#pragma once

#include "array/array.h"

namespace beacon {

// The place of a box's origin among the cells of `shape`, in C order.
uint64_t FirstCell(const Shape& shape, const Box& box);

// Makes `out` a block of `extent`, from the cells of an array of `shape` that start at `first`.
void CopyBox(const uint8_t* first, const Shape& shape, const Shape& extent, size_t element_size, Block& out);

// Elements that are already decoded, in C order.
class MemoryArray final : public Array {
 public:
  MemoryArray(Shape shape, size_t element_size, Bytes elements);

  void Read(const Box& box, ReadContext& context, Block& out) const override;

 private:
  std::vector<uint8_t> elements_;
};

}  // namespace beacon
