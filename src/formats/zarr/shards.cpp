#include "formats/zarr/shards.h"

#include <algorithm>
#include <limits>

#include "common/checked.h"
#include "storage/memory_file.h"

namespace beacon::zarr {
namespace {

// What an open shard counts for in the cache. A huge one counts for less, or it would be opened for each chunk.
size_t CacheWeight(const ShardLayout& layout, size_t record_size) {
  constexpr uint64_t kMost = 32 << 20;
  const uint64_t content = layout.outer_codecs.empty() ? 0 : CheckedMultiply(CellCount(layout.shape), record_size);
  return std::min(CheckedAdd(layout.stored_index_size, content), kMost);
}

// An array only so that the cache can hold its blocks. The origin of a box is a shard's position. The block's
// elements are that shard's index and its one owner is the shard, unless it is absent.
class ShardOpener final : public Array {
 public:
  ShardOpener(std::unique_ptr<const ChunkSource> shards, ShardLayout layout, size_t record_size)
      : Array({}, CacheWeight(layout, record_size)), shards_(std::move(shards)), layout_(std::move(layout)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    std::optional<StoredChunk> shard = shards_->Find(box.origin, context);
    if (!shard) return;
    WithErrorContext([&] { return shard->file->info().path; }, [&] { Open(*shard, context, out.elements); });
    out.owners = {std::make_shared<const StoredChunk>(std::move(*shard))};
  }

  const ShardLayout& layout() const { return layout_; }

 private:
  void Open(StoredChunk& shard, ReadContext& context, Buffer& index) const {
    if (!layout_.outer_codecs.empty()) {
      Buffer bytes;
      layout_.outer_codecs.Read(shard, context, bytes);
      shard.range = {0, bytes.size()};
      shard.file = std::make_shared<MemoryFile>(shard.file->info().path, std::move(bytes));
    }
    const uint64_t size = layout_.stored_index_size;
    if (shard.range.size < size) {
      throw Error("the shard is damaged: it has {} bytes, but its index alone needs {}", shard.range.size, size);
    }
    const uint64_t offset = shard.range.offset + (layout_.is_index_at_start ? 0 : shard.range.size - size);
    WithErrorContext([] { return "the shard's index"; },
                     [&] { layout_.index_codecs.Read({shard.file, {offset, size}}, context, index); });
  }

  std::unique_ptr<const ChunkSource> shards_;
  ShardLayout layout_;
};

class ShardedChunks final : public ChunkSource {
 public:
  explicit ShardedChunks(std::shared_ptr<const ShardOpener> opener) : opener_(std::move(opener)) {}

  std::optional<StoredChunk> Find(const Shape& position, ReadContext& context) const override {
    const ShardLayout& layout = opener_->layout();
    Box box{.origin = position};
    uint64_t entry = 0;
    for (size_t axis = 0; axis < position.size(); ++axis) {
      box.origin[axis] /= layout.chunk_counts[axis];
      entry += position[axis] % layout.chunk_counts[axis] * layout.index_strides[axis];
    }
    const std::shared_ptr<const Block> opened = context.ReadShared(opener_, box);
    if (opened->owners.empty()) return std::nullopt;
    const auto& shard = *static_cast<const StoredChunk*>(opened->owners[0].get());
    const auto [offset, size] = opened->elements.as<ByteRange>()[entry];
    constexpr uint64_t kAbsent = std::numeric_limits<uint64_t>::max();
    if (offset == kAbsent && size == kAbsent) return std::nullopt;
    if (offset > shard.range.size || size > shard.range.size - offset) {
      throw Error("{}: the shard is damaged: it has {} bytes, but its index puts a chunk of {} at offset {}",
                  shard.file->info().path, shard.range.size, size, offset);
    }
    return StoredChunk{shard.file, {shard.range.offset + offset, size}};
  }

 private:
  std::shared_ptr<const ShardOpener> opener_;
};

}  // namespace

std::unique_ptr<const ChunkSource> ChunksInShards(std::unique_ptr<const ChunkSource> shards, ShardLayout layout,
                                                  size_t record_size) {
  return std::make_unique<ShardedChunks>(
      std::make_shared<ShardOpener>(std::move(shards), std::move(layout), record_size));
}

}  // namespace beacon::zarr
