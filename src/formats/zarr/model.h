#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "array/dataset.h"
#include "formats/zarr/chunk_source.h"
#include "formats/zarr/node.h"

namespace beacon::zarr {

// If this throws, so does reading the array.
using ChunkSourceOf = std::function<std::unique_ptr<const ChunkSource>(const Node& array)>;

// The dataset that a hierarchy's metadata describes, wherever its chunks are. An array at the root is named
// `root_name`. An array whose layout is not supported is a variable all the same, and says why when it is read.
Dataset BuildDataset(std::span<const Node> nodes, const std::string& root_name, const ChunkSourceOf& chunks_of);

}  // namespace beacon::zarr
