#pragma once

#include <optional>
#include <vector>

#include "formats/zarr/codec_chain.h"
#include "formats/zarr/data_type.h"
#include "formats/zarr/node.h"

namespace beacon::zarr {

// One level of sharding. Shapes are in the order of the array's axes.
struct ShardLayout {
  Shape shape;
  Shape chunk_counts;
  Shape index_strides;  // In entries.
  CodecChain index_codecs;
  uint64_t stored_index_size = 0;
  bool is_index_at_start = false;
  CodecChain outer_codecs;  // Over the whole shard.
};

// How the cells of an array become stored bytes.
struct Layout {
  std::vector<ShardLayout> shards;  // Outermost first.
  Shape chunk_shape;                // Of the innermost chunks.
  CodecChain codecs;                // Decode to records in C order.
  // For variable text only, and undone before `codecs`. They decode to a count, then each text after its length.
  std::optional<CodecChain> text_codecs;
};

// Throws, naming it, on any part that is unknown.
Layout ParseLayout(const Node& node, const Shape& shape, const DataType& type);

}  // namespace beacon::zarr
