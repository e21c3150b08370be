#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "array/array.h"
#include "storage/store.h"

namespace beacon {

// Fills `out` with runs of `run` bytes that start `stride` bytes apart.
void GatherRuns(const uint8_t* in, size_t stride, size_t run, MutableBytes out);

struct StridedLayout {
  uint64_t offset = 0;  // Of the first element.
  // The bytes from one index of the first axis to the next, where other data lies between them; otherwise 0.
  uint64_t record_stride = 0;
  std::endian byte_order = std::endian::native;
};

// Elements that lie in a file as they are, in C order.
class StridedArray final : public Array {
 public:
  // Throws if the last element ends past the end of the file.
  StridedArray(std::shared_ptr<const File> file, Shape shape, size_t element_size, StridedLayout layout);

  void Read(const Box& box, ReadContext& context, Block& out) const override;
  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override;

 private:
  std::shared_ptr<const File> file_;
  StridedLayout layout_;
};

}  // namespace beacon
