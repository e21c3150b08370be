#include "scan/index/chunk_indexes.h"

#include <format>

#include "storage/remote/kept_metadata.h"

namespace beacon {
namespace {

std::string KeyOf(const Source& source, const FileInfo& file) {
  return std::format("chunk indexes\n{}\n{}\n{}", source.store->Resolve(file.path), file.etag, file.size);
}

}  // namespace

void LoadChunkIndexes(const Source& source, const FileInfo& file) {
  if (source.index.folder.empty() || !KeepsMetadata(file) || HasNodes(file)) return;
  const std::optional<ShardReader> shard = ShardReader::Open(source.index, KeyOf(source, file));
  if (!shard) return;
  NamedNodes nodes;
  for (const auto& [name, section] : shard->sections()) {
    if (std::optional<std::string> bytes = shard->Read(name)) nodes[name] = std::move(*bytes);
  }
  RestoreNodes(file, std::move(nodes));
}

void SaveChunkIndexes(const Source& source, const FileInfo& file) {
  // Fewer are the roots, which come with the header.
  constexpr size_t kFewestNodes = 8;
  if (source.index.folder.empty() || !KeepsMetadata(file)) return;
  if (const NamedNodes nodes = TakeGrownNodes(file); nodes.size() >= kFewestNodes)
    LimitIndexSize(source.index, WriteShard(source.index, KeyOf(source, file), nodes));
}

}  // namespace beacon
