#pragma once

#include "array/array.h"

namespace beacon {

// Elements that are already decoded, in C order.
class MemoryArray final : public Array {
 public:
  MemoryArray(Shape shape, size_t element_size, Bytes elements);

  void Read(const Box& box, ReadContext& context, Block& out) const override;

 private:
  std::vector<uint8_t> elements_;
};

}  // namespace beacon
