#pragma once

#include <memory>

#include "formats/zarr/chunk_source.h"
#include "formats/zarr/layout.h"

namespace beacon::zarr {

// The chunks inside the shards that `shards` finds. Their indexes are kept in the cache of the ReadContext.
std::unique_ptr<const ChunkSource> ChunksInShards(std::unique_ptr<const ChunkSource> shards, ShardLayout layout,
                                                  size_t record_size);

}  // namespace beacon::zarr
