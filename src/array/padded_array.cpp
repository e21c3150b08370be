#include "array/padded_array.h"

#include <algorithm>
#include <cstring>

#include "common/checked.h"

namespace beacon {
namespace {

// Copies the cells below `extent` on `axis` and the axes after it. `from` and `to` number the rows so far.
void CopyCorner(const Block& in, const Shape& extent, size_t element_size, Block& out, size_t axis = 0,
                uint64_t from = 0, uint64_t to = 0) {
  from *= in.shape[axis];
  to *= out.shape[axis];
  if (axis + 1 == extent.size()) {
    std::memcpy(out.elements.data() + (to * element_size), in.elements.data() + (from * element_size),
                extent[axis] * element_size);
    return;
  }
  for (uint64_t i = 0; i < extent[axis]; ++i) CopyCorner(in, extent, element_size, out, axis + 1, from + i, to + i);
}

}  // namespace

void FillBlock(const Shape& extent, size_t element_size, std::string_view fill, Block& out) {
  out.shape = extent;
  out.owners.clear();
  const MutableBytes bytes = out.elements.Reset(CheckedMultiply(CellCount(extent), element_size));
  if (fill.empty() || bytes.empty()) {
    std::ranges::fill(bytes, 0);
    return;
  }
  std::memcpy(bytes.data(), fill.data(), element_size);
  for (size_t done = element_size; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

PaddedArray::PaddedArray(std::shared_ptr<const Array> stored, Shape shape, size_t element_size, std::string fill)
    : Array(std::move(shape), element_size, stored ? stored->chunk_shape() : Shape()),
      stored_(std::move(stored)),
      fill_(std::move(fill)) {}

Box PaddedArray::StoredPartOf(const Box& box) const {
  Box overlap = box;
  for (size_t axis = 0; stored_ && axis < box.extent.size(); ++axis) {
    const uint64_t end = std::max(stored_->shape()[axis], box.origin[axis]);
    overlap.extent[axis] = std::min(box.extent[axis], end - box.origin[axis]);
  }
  return overlap;
}

void PaddedArray::Prefetch(std::span<const Box> boxes, ReadContext& context) const {
  std::vector<Box> parts;
  for (const Box& box : boxes) {
    if (Box part = StoredPartOf(box); CellCount(part.extent) > 0) parts.push_back(std::move(part));
  }
  if (stored_) stored_->Prefetch(parts, context);
}

void PaddedArray::Read(const Box& box, ReadContext& context, Block& out) const {
  const Box overlap = StoredPartOf(box);
  if (stored_ && overlap == box) {
    stored_->Read(box, context, out);
    return;
  }
  FillBlock(box.extent, element_size(), fill_, out);
  if (!stored_ || CellCount(overlap.extent) == 0) return;
  Block part;
  stored_->Read(overlap, context, part);
  CopyCorner(part, overlap.extent, element_size(), out);
}

}  // namespace beacon
