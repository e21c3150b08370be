#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "formats/hdf5/layout.h"
#include "storage/store.h"

namespace beacon::hdf5 {

struct StoredChunk {
  ByteRange range;
  uint32_t skipped_filters = 0;
};

// What every kind of index needs to know of its dataset.
struct ChunkedStorage {
  std::shared_ptr<const File> file;
  Addressing addressing;
  Layout layout;
  Shape max_shape;
  uint64_t chunk_bytes = 0;  // Before filtering.
};

// Where the chunks of one dataset are. It reads only the nodes on the way to a chunk, when that is asked for, and
// keeps a bounded number of them. Thread-safe.
class ChunkIndex {
 public:
  explicit ChunkIndex(ChunkedStorage storage) : storage_(std::move(storage)) {}
  virtual ~ChunkIndex() = default;

  // The chunk whose first cell is `origin`. Empty if it was never written.
  std::optional<StoredChunk> Find(const Shape& origin) const;

  // Says that these chunks will be read soon. The nodes on the way to them are fetched a level at a time.
  void Prefetch(std::span<const Box> chunks) const;

  const ChunkedStorage& storage() const { return storage_; }

 protected:
  static constexpr const char* kWhat = "the chunk index";

  // The node at `address`; `read` gives its bytes if they are not at hand.
  template <typename Read>
  Cursor Node(uint64_t address, Read read) const {
    auto node = nodes_.find(address);
    if (node == nodes_.end()) {
      node = nodes_.emplace(address, read()).first;
      node_bytes_ += node->second.capacity();
    }
    return Over(node->second.bytes());
  }
  // A node of `size` bytes that a checksum follows.
  Cursor CheckedNode(uint64_t address, uint64_t size) const;
  Buffer ReadBytes(ByteRange range) const;
  Cursor Over(Bytes bytes) const { return {bytes, storage_.addressing, kWhat}; }

  // The entry of the newer indexes: an address and, for filtered chunks, a size and the skipped filters.
  std::optional<StoredChunk> ParseEntry(Bytes entry) const;

  // The chunk's number in C order in the largest grid that the dataset may have, with `slowest_axis` moved first.
  uint64_t ChunkNumber(const Shape& origin, size_t slowest_axis = 0) const;

 private:
  // Called by one thread at a time, and only if the index has an address. Nodes stay valid until it returns.
  virtual std::optional<StoredChunk> Search(const Shape& origin) const = 0;

  void LimitNodes() const;

  ChunkedStorage storage_;
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, Buffer> nodes_;
  mutable size_t node_bytes_ = 0;
  // While prefetching, the nodes that are on their way. A search stops at any other.
  mutable const std::set<std::pair<uint64_t, uint64_t>>* announced_ = nullptr;
};

}  // namespace beacon::hdf5
