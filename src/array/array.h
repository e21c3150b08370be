#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "common/buffer.h"

namespace beacon {

class ReadContext;

using Shape = std::vector<uint64_t>;

inline constexpr size_t kMaxRank = 32;

// The product of the extents (1 for a scalar). Throws if it overflows.
uint64_t CellCount(const Shape& shape);

struct Box {
  Shape origin;
  Shape extent;

  bool operator==(const Box&) const = default;
};

// Decoded elements in C order. Element 0 is the origin of the box that was asked for.
struct Block {
  Shape shape;  // At least the box's extent on each axis: a chunk at the array's edge may be stored whole.
  Buffer elements;
  // What kText elements point into.
  std::vector<std::shared_ptr<const void>> owners;
};

// The stored values of one variable. Immutable but for lazily loaded indexes; share freely across threads.
class Array {
 public:
  // Throws if the rank is above kMaxRank, a chunk extent is 0, or a size overflows.
  Array(Shape shape, size_t element_size, Shape chunk_shape = {});
  virtual ~Array() = default;

  // Decodes `box` into `out`, whose buffer is reused. For a chunked array the box is exactly one chunk, clipped to the
  // shape; otherwise it is any non-empty box. Cells that were never written hold the fill value.
  // Errors leave the file and the variable to the caller. Most code wants ReadSelection instead.
  virtual void Read(const Box& box, ReadContext& context, Block& out) const = 0;

  // Says that these boxes, each as for Read, will be read soon, so that a remote file can fetch their bytes together.
  virtual void Prefetch(std::span<const Box> /*boxes*/, ReadContext& /*context*/) const {}

  // Whether this is a Packs, the size of whose blocks is known only once they are read.
  virtual bool is_packs() const { return false; }

  const Shape& shape() const { return shape_; }
  size_t element_size() const { return element_size_; }
  // The unit that is decoded at once. Empty if a box costs only its own bytes, and for a scalar.
  const Shape& chunk_shape() const { return chunk_shape_; }
  bool is_chunked() const { return !chunk_shape_.empty(); }

 private:
  Shape shape_;
  size_t element_size_;
  Shape chunk_shape_;
};

}  // namespace beacon
