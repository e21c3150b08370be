#pragma once

#include <memory>
#include <optional>

#include "array/array.h"
#include "storage/store.h"

namespace beacon::zarr {

struct StoredChunk {
  std::shared_ptr<const File> file;  // Whoever reads from it releases it.
  ByteRange range;
};

// Where the encoded chunks of one array are. Thread-safe.
class ChunkSource {
 public:
  // What a bucket should send with the answer that a file exists.
  static constexpr uint64_t kFirstOfChunk = 8 << 20;
  static constexpr uint64_t kFirstOfShard = 128 << 10;

  virtual ~ChunkSource() = default;

  // The chunk at `position` in the grid of chunks. Empty only if it was never written; any other failure throws.
  virtual std::optional<StoredChunk> Find(const Shape& position, ReadContext& context) const = 0;
};

}  // namespace beacon::zarr
