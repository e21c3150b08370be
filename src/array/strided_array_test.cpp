#include "array/strided_array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "array/padded_array.h"
#include "array/read_context.h"
#include "common/error.h"

namespace beacon {
namespace {

// Byte i is a hash of i, so that a misplaced read shows.
class PatternFile final : public File {
 public:
  explicit PatternFile(uint64_t size) : File({.size = size}) {}

  static uint8_t At(uint64_t offset) { return (offset * 0x9E3779B97F4A7C15) >> 56; }

  void Read(uint64_t offset, MutableBytes out) const override {
    CheckRange({offset, out.size()});
    ++reads;
    for (uint8_t& byte : out) byte = At(offset++);
  }
  void Release() const override {}

  mutable int reads = 0;
};

std::vector<uint8_t> ReadBox(const Array& array, const Box& box) {
  ReadContext context;
  Block block;
  array.Read(box, context, block);
  EXPECT_EQ(block.shape, box.extent);
  return {block.elements.data(), block.elements.data() + block.elements.size()};
}

std::vector<uint8_t> ExpectedBytes(const Shape& shape, size_t element_size, const StridedLayout& layout,
                                   const Box& box) {
  std::vector<uint8_t> bytes;
  for (uint64_t cell = 0; cell < CellCount(box.extent); ++cell) {
    uint64_t offset = layout.offset;
    uint64_t stride = element_size;
    uint64_t rest = cell;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      offset += (box.origin[axis] + (rest % box.extent[axis])) * (axis == 0 ? layout.record_stride : stride);
      rest /= box.extent[axis];
    }
    for (size_t i = 0; i < element_size; ++i) {
      bytes.push_back(PatternFile::At(offset + (layout.byte_order == std::endian::big ? element_size - 1 - i : i)));
    }
  }
  return bytes;
}

TEST(StridedArray, ReadsRandomBoxes) {
  const auto file = std::make_shared<PatternFile>(uint64_t{1} << 40);
  for (int seed = 0; seed < 500; ++seed) {
    std::mt19937_64 random(seed);
    Shape shape(1 + (random() % 4));
    for (uint64_t& extent : shape) extent = 1 + (random() % 5);
    shape[random() % shape.size()] = 1 + (random() % (seed % 10 == 0 ? 9000 : 200));
    Box box;
    for (const uint64_t extent : shape) {
      const bool is_whole = random() % 2 == 0;
      box.origin.push_back(is_whole ? 0 : random() % extent);
      box.extent.push_back(is_whole ? extent : 1 + (random() % (extent - box.origin.back())));
    }
    const size_t element_size = size_t{1} << (random() % 4);
    const uint64_t gap = std::array{0, 3, 100'000}[random() % 3];
    const StridedLayout layout{.offset = random() % 100,
                               .record_stride = (CellCount(shape) / shape[0] * element_size) + gap,
                               .byte_order = random() % 2 == 0 ? std::endian::big : std::endian::little};
    ASSERT_EQ(ReadBox(StridedArray(file, shape, element_size, layout), box),
              ExpectedBytes(shape, element_size, layout, box))
        << "seed " << seed;
  }
}

TEST(StridedArray, MergesRunsOnlyAcrossSmallGaps) {
  const auto count_reads = [](uint64_t record_stride) {
    const auto file = std::make_shared<PatternFile>(uint64_t{1} << 30);
    ReadBox(StridedArray(file, {100}, 4, {.record_stride = record_stride}), {{0}, {100}});
    return file->reads;
  };
  EXPECT_EQ(count_reads(40), 1);
  EXPECT_EQ(count_reads(1'000'000), 100);
}

TEST(StridedArray, NeedsItsLastElementButNothingAfterIt) {
  const StridedLayout layout{.offset = 10, .record_stride = 8};
  EXPECT_NO_THROW(StridedArray(std::make_shared<PatternFile>(32), {3, 3}, 2, layout));
  EXPECT_THROW(StridedArray(std::make_shared<PatternFile>(31), {3, 3}, 2, layout), Error);
}

TEST(PaddedArray, FillsAroundTheStoredCorner) {
  const auto stored = std::make_shared<StridedArray>(std::make_shared<PatternFile>(4), Shape{2, 2}, 1, StridedLayout());
  const PaddedArray padded(stored, {3, 3}, 1, "\x07");
  using Cells = std::vector<uint8_t>;
  EXPECT_EQ(ReadBox(padded, {{0, 1}, {3, 2}}), (Cells{PatternFile::At(1), 7, PatternFile::At(3), 7, 7, 7}));
  EXPECT_EQ(ReadBox(padded, {{1, 0}, {1, 1}}), Cells{PatternFile::At(2)});
  EXPECT_EQ(ReadBox(padded, {{2, 0}, {1, 2}}), (Cells{7, 7}));
}

}  // namespace
}  // namespace beacon
