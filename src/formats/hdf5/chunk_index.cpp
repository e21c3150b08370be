#include "formats/hdf5/chunk_index.h"

#include "storage/remote/kept_metadata.h"

namespace beacon::hdf5 {
namespace {

struct NodeNotAtHand : std::exception {
  explicit NodeNotAtHand(ByteRange range) : range(range) {}

  ByteRange range;
};

}  // namespace

std::optional<StoredChunk> ChunkIndex::Find(const Shape& origin) const {
  if (storage_.layout.address == kNoAddress) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  LimitNodes();
  return Search(origin);
}

void ChunkIndex::LimitNodes() const {
  // Room for some 25,000 chunks. Scans move through the index, so starting afresh costs only a few nodes.
  constexpr size_t kMostNodeBytes = 1 << 20;
  if (node_bytes_ <= kMostNodeBytes) return;
  nodes_.clear();
  node_bytes_ = 0;
}

void ChunkIndex::Prefetch(std::span<const Box> chunks) const {
  if (storage_.layout.address == kNoAddress) return;
  std::set<std::pair<uint64_t, uint64_t>> announced;
  std::vector<Box> unfound(chunks.begin(), chunks.end());
  const std::scoped_lock lock(mutex_);
  announced_ = &announced;
  const auto reset = [this](void*) { announced_ = nullptr; };
  const std::unique_ptr<void, decltype(reset)> at_end(&announced, reset);
  while (!unfound.empty()) {
    std::vector<ByteRange> nodes;
    std::vector<ByteRange> found;
    std::erase_if(unfound, [&](const Box& box) {
      try {
        LimitNodes();
        if (const std::optional<StoredChunk> chunk = Search(box.origin)) found.push_back(chunk->range);
        return true;
      } catch (const NodeNotAtHand& missing) {
        nodes.push_back(missing.range);
        return false;
      }
    });
    for (const ByteRange node : nodes) announced.emplace(node.offset, node.size);
    storage_.file->Prefetch(nodes);
    storage_.file->Prefetch(found);
  }
}

Buffer ChunkIndex::ReadBytes(ByteRange range) const {
  storage_.file->CheckRange(range);
  if (announced_ != nullptr && !announced_->contains({range.offset, range.size}) &&
      !IsNodeAtHand(*storage_.file, range))
    throw NodeNotAtHand(range);
  Buffer bytes;
  ReadMetadata(*storage_.file, Metadata::kChunkIndex, range.offset, bytes.Reset(range.size));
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
