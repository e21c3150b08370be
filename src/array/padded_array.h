#pragma once

#include <memory>
#include <string>

#include "array/array.h"

namespace beacon {

// Makes `out` a block of `extent` whose elements all have the bytes of `fill`, or are zeros if that is empty.
void FillBlock(const Shape& extent, size_t element_size, std::string_view fill, Block& out);

// An array that holds a smaller one at its origin, and the fill value everywhere else. Not for kText elements.
class PaddedArray final : public Array {
 public:
  // `fill` is as for FillBlock. `stored` may be null; otherwise it has the same rank, and no larger an extent.
  PaddedArray(std::shared_ptr<const Array> stored, Shape shape, size_t element_size, std::string fill);

  void Read(const Box& box, ReadContext& context, Block& out) const override;
  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override;

 private:
  Box StoredPartOf(const Box& box) const;

  std::shared_ptr<const Array> stored_;
  std::string fill_;
};

}  // namespace beacon
