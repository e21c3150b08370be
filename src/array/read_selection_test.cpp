#include "array/read_selection.h"

#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "array/block_cache.h"

namespace beacon {
namespace {

// Each element is its own position in C order. Chunks at the edge are stored whole, as in HDF5.
class CountingArray final : public Array {
 public:
  CountingArray(const Shape& shape, const Shape& chunk_shape) : Array(shape, sizeof(uint64_t), chunk_shape) {}

  void Read(const Box& box, ReadContext& /*context*/, Block& out) const override {
    ++reads;
    out.shape = is_chunked() ? chunk_shape() : box.extent;
    out.elements.Reset(CellCount(out.shape) * sizeof(uint64_t));
    const Shape strides = StridesOf(shape());
    auto* element = out.elements.as<uint64_t>();
    Shape position(shape().size());
    do {
      *element = 0;
      for (size_t axis = 0; axis < strides.size(); ++axis)
        *element += (box.origin[axis] + position[axis]) * strides[axis];
      ++element;
    } while (Advance(position, out.shape));
  }

  mutable std::atomic<int> reads = 0;
};

std::vector<uint64_t> Positions(const Selection& selection, const Shape& shape) {
  std::vector<uint64_t> positions{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<uint64_t> longer;
    for (const uint64_t outer : positions) {
      for (const IndexRange range : selection[axis].ranges()) {
        for (uint64_t i = range.begin; i < range.end; ++i) longer.push_back((outer * shape[axis]) + i);
      }
    }
    positions = std::move(longer);
  }
  return positions;
}

TEST(ReadSelection, GivesTheSelectedCellsInOrder) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto up_to = [&](uint64_t most) { return 1 + (random() % most); };
  BlockCache cache(1 << 16);
  ReadContext context(&cache);
  Block block;
  for (int trial = 0; trial < 3000; ++trial) {
    Shape shape(random() % 5);
    Shape chunk_shape;
    Selection selection(shape.size());
    const bool is_chunked = random() % 3 != 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = up_to(axis + 1 == shape.size() ? 30 : 6);
      if (is_chunked) chunk_shape.push_back(up_to(shape[axis] + 1));
      const uint64_t one_in = up_to(4);
      while (selection[axis].empty()) {
        for (uint64_t i = 0; i < shape[axis]; ++i) {
          if (random() % one_in == 0) selection[axis].Append({i, i + 1});
        }
      }
    }
    const auto array = std::make_shared<CountingArray>(shape, chunk_shape);
    const Sharing sharing = random() % 2 == 0 ? Sharing::kShared : Sharing::kExclusive;
    const auto* read = reinterpret_cast<const uint64_t*>(ReadSelection(array, selection, sharing, context, block));
    const std::vector<uint64_t> expected = Positions(selection, shape);
    ASSERT_EQ(std::vector(read, read + expected.size()), expected) << "trial " << trial;
  }
}

TEST(ReadSelection, DecodesASharedChunkOnceWhileTheCacheHasRoom) {
  for (const auto& [capacity, reads] : {std::pair(1 << 20, 4), std::pair(100, 8)}) {
    const auto array = std::make_shared<CountingArray>(Shape{4, 10}, Shape{2, 5});
    BlockCache cache(capacity);
    ReadContext context(&cache);
    Block block;
    for (uint64_t row = 0; row < 4; ++row) {
      ReadSelection(array, {IndexSet({row, row + 1}), IndexSet({0, 10})}, Sharing::kShared, context, block);
    }
    EXPECT_EQ(array->reads, reads);
  }
}

}  // namespace
}  // namespace beacon
