#pragma once

#include <map>
#include <mutex>

#include "common/once.h"
#include "formats/icechunk/flat_table.h"
#include "formats/zarr/chunk_source.h"

namespace beacon::icechunk {

// The manifests of one snapshot. Each is read when a chunk in it is first wanted. Thread-safe.
class Manifests : public std::enable_shared_from_this<Manifests> {
 public:
  Manifests(const Store& store, std::string root, std::vector<std::string> allowed_locations)
      : store_(store), root_(std::move(root)), allowed_locations_(std::move(allowed_locations)) {}

  // `node` is an array in the snapshot.
  std::unique_ptr<const zarr::ChunkSource> ChunksOf(const FlatTable& node, bool is_sharded);

 private:
  class Chunks;

  const Buffer& Load(const std::string& id);

  const Store& store_;
  std::string root_;
  std::vector<std::string> allowed_locations_;
  std::mutex mutex_;
  std::map<std::string, Once<Buffer>> files_;
};

}  // namespace beacon::icechunk
