#include "formats/icechunk/manifests.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "formats/icechunk/metadata_file.h"
#include "formats/icechunk/virtual_chunks.h"
#include "storage/memory_file.h"

namespace beacon::icechunk {
namespace {

// Slots of a chunk's reference.
constexpr size_t kInline = 1;
constexpr size_t kOffset = 2;
constexpr size_t kLength = 3;
constexpr size_t kChunkId = 4;
constexpr size_t kNodeIdBytes = 8;

void ReadNumbers(Bytes bytes, Shape& numbers) {
  numbers.resize(bytes.size() / sizeof(uint32_t));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = FlatTable::Load<uint32_t>(bytes, i * sizeof(uint32_t));
}

const Shape& PositionOf(const FlatTable& reference, Shape& room) {
  ReadNumbers(reference.Vector(0, sizeof(uint32_t)), room);
  return room;
}

// The references of one array in one manifest.
struct References {
  FlatTable manifest;
  FlatTable::List list;

  static References Of(const FlatTable& manifest, std::string_view node_id) {
    const FlatTable::List arrays = manifest.Tables(1);
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (AsText(arrays[i].Struct(0, kNodeIdBytes)) != node_id) continue;
      const FlatTable::List list = arrays[i].Tables(1);
      // One that is out of order would not be found, and read as fill.
      Shape before;
      Shape after;
      for (size_t n = 1; n < list.size(); ++n) {
        if (PositionOf(list[n - 1], before) >= PositionOf(list[n], after))
          throw Error("it is damaged: its chunks are out of order");
      }
      return {manifest, list};
    }
    throw Error("it is damaged: it lacks an array that the snapshot puts there");
  }

  std::optional<FlatTable> Find(const Shape& position) const {
    Shape room;
    const auto numbers = std::views::iota(size_t{0}, list.size());
    const auto found =
        std::ranges::partition_point(numbers, [&](size_t i) { return PositionOf(list[i], room) < position; });
    if (found == numbers.end() || PositionOf(list[*found], room) != position) return std::nullopt;
    return list[*found];
  }
};

}  // namespace

class Manifests::Chunks final : public zarr::ChunkSource {
 public:
  Chunks(std::shared_ptr<Manifests> all, const FlatTable& node, bool is_sharded)
      : all_(std::move(all)), node_id_(AsText(node.Struct(0, kNodeIdBytes))), is_sharded_(is_sharded) {
    const FlatTable::List parts = node.Table(4).Tables(2);
    for (size_t i = 0; i < parts.size(); ++i)
      ReadNumbers(parts[i].Vector(1, 2 * sizeof(uint32_t)), parts_.emplace_back(IdAt(parts[i], 0)).extents);
  }

  std::optional<zarr::StoredChunk> Find(const Shape& position, ReadContext& /*context*/) const override {
    const auto part = std::ranges::find_if(parts_, [&](const Part& own) { return own.Covers(position); });
    if (part == parts_.end()) return std::nullopt;
    const auto path = [&] { return JoinPath(all_->root_, "manifests/" + part->id); };
    const References& references = part->references.Get([&] {
      const Bytes bytes = all_->Load(part->id).bytes();
      return WithErrorContext(path, [&] { return References::Of(FlatTable::Root(bytes), node_id_); });
    });
    return WithErrorContext(path, [&] { return Locate(references, position, path()); });
  }

 private:
  std::optional<zarr::StoredChunk> Locate(const References& references, const Shape& position,
                                          const std::string& path) const {
    const std::optional<FlatTable> reference = references.Find(position);
    if (!reference) return std::nullopt;
    if (reference->Has(kInline)) {
      const Bytes bytes = reference->Vector(kInline);
      return zarr::StoredChunk{std::make_shared<MemoryFile>(path, Buffer(bytes)), {0, bytes.size()}};
    }
    const ByteRange range{reference->Number<uint64_t>(kOffset), reference->Number<uint64_t>(kLength)};
    const Store& store = all_->store_;
    const FileInfo file = reference->Has(kChunkId)
                              ? NeedFile(store, JoinPath(all_->root_, "chunks/" + IdAt(*reference, kChunkId)),
                                         is_sharded_ ? kFirstOfShard : kFirstOfChunk)
                              : FindVirtualFile(store, references.manifest, *reference, all_->allowed_locations_);
    return zarr::StoredChunk{store.Open(file), range};
  }

  struct Part {
    bool Covers(const Shape& position) const {
      if (!position.empty() && extents.size() != 2 * position.size())
        throw Error("the snapshot is damaged: a manifest has another rank than its array");
      for (size_t axis = 0; axis < position.size(); ++axis) {
        if (position[axis] < extents[2 * axis] || position[axis] >= extents[(2 * axis) + 1]) return false;
      }
      return true;
    }

    std::string id;
    Shape extents;  // The first and the end on each axis.
    mutable Once<References> references;
  };

  std::shared_ptr<Manifests> all_;
  std::string node_id_;
  bool is_sharded_;
  std::deque<Part> parts_;
};

std::unique_ptr<const zarr::ChunkSource> Manifests::ChunksOf(const FlatTable& node, bool is_sharded) {
  return std::make_unique<Chunks>(shared_from_this(), node, is_sharded);
}

const Buffer& Manifests::Load(const std::string& id) {
  std::unique_lock lock(mutex_);
  Once<Buffer>& file = files_[id];
  lock.unlock();
  return file.Get(
      [&] { return ReadMetadata(store_, NeedFile(store_, JoinPath(root_, "manifests/" + id)), FileKind::kManifest); });
}

}  // namespace beacon::icechunk
