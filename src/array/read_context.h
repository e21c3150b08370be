#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "array/array.h"
#include "common/buffer.h"
#include "storage/store.h"

namespace beacon {

class BlockCache;

struct ReadCounts {
  uint64_t chunks = 0;  // Counted by the array that finds a stored chunk or slab, whatever wraps it.
  uint64_t bytes = 0;
};

// One thread's buffers and counts for reading arrays.
class ReadContext {
 public:
  // `cache` may be null, and must outlive this.
  explicit ReadContext(BlockCache* cache = nullptr) : cache_(cache) {}

  // The bytes of `range`, valid until the next Fetch. Small ranges are served from a read-ahead window.
  Bytes Fetch(const std::shared_ptr<const File>& file, ByteRange range);

  // As Fetch, but into `out`: no copy is made of a large range.
  void FetchInto(const std::shared_ptr<const File>& file, uint64_t offset, MutableBytes out);

  // Array::Read for a box that others will want too: it is decoded once while the cache has room.
  std::shared_ptr<const Block> ReadShared(const std::shared_ptr<const Array>& array, const Box& box);

  bool has_cache() const { return cache_ != nullptr; }

  // For the stages of a codec pipeline. Any nested Read overwrites them.
  std::array<Buffer, 2> scratch;
  // Holds the chunk that ReadSelection is copying from.
  Block spare_block;
  ReadCounts counts;

 private:
  BlockCache* cache_;
  std::weak_ptr<const File> window_file_;
  uint64_t window_offset_ = 0;
  Buffer window_;
};

}  // namespace beacon
