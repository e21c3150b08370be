#include "formats/hdf5/chunk_index.h"

namespace beacon::hdf5 {

std::optional<StoredChunk> ChunkIndex::Find(const Shape& origin) const {
  // Room for some 25,000 chunks. Scans move through the index, so starting afresh costs only a few nodes.
  constexpr size_t kMostNodeBytes = 1 << 20;
  if (storage_.layout.address == kNoAddress) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (node_bytes_ > kMostNodeBytes) {
    nodes_.clear();
    node_bytes_ = 0;
  }
  return Search(origin);
}

Buffer ChunkIndex::ReadBytes(ByteRange range) const {
  storage_.file->CheckRange(range);
  Buffer bytes;
  storage_.file->Read(range.offset, bytes.Reset(range.size));
  return bytes;
}

Cursor ChunkIndex::CheckedNode(uint64_t address, uint64_t size) const {
  return Node(address, [&] {
    Buffer bytes = ReadBytes({address, CheckedAdd(size, kChecksumSize)});
    bytes.Truncate(VerifyChecksum(bytes.bytes(), kWhat).size());
    return bytes;
  });
}

std::optional<StoredChunk> ChunkIndex::ParseEntry(Bytes entry) const {
  Cursor fields = Over(entry);
  StoredChunk chunk{.range = {.offset = fields.Address(), .size = storage_.chunk_bytes}};
  if (chunk.range.offset == kNoAddress) return std::nullopt;
  if (!fields.rest().empty()) {
    const size_t size_width = fields.rest().size() - sizeof(chunk.skipped_filters);
    if (size_width > sizeof(uint64_t)) fields.Fail("its entries have an impossible size");
    chunk.range.size = fields.Little(size_width);
    chunk.skipped_filters = fields.Little(sizeof(chunk.skipped_filters));
  }
  return chunk;
}

uint64_t ChunkIndex::ChunkNumber(const Shape& origin, size_t slowest_axis) const {
  const Shape& chunk_shape = storage_.layout.chunk_shape;
  uint64_t number = origin[slowest_axis] / chunk_shape[slowest_axis];
  for (size_t axis = 0; axis < origin.size(); ++axis) {
    if (axis == slowest_axis) continue;
    const uint64_t chunks = CeilDivide(storage_.max_shape[axis], chunk_shape[axis]);
    number = CheckedAdd(CheckedMultiply(number, chunks), origin[axis] / chunk_shape[axis]);
  }
  return number;
}

}  // namespace beacon::hdf5
