#include "formats/zarr/zarr.h"

#include <atomic>

#include "common/error.h"
#include "formats/zarr/hierarchy.h"
#include "formats/zarr/model.h"

namespace beacon::zarr {
namespace {

// Chunks in files that are named after their position.
class ChunkFiles final : public ChunkSource {
 public:
  ChunkFiles(const Store& store, std::string folder, const Node& array) : store_(store), folder_(std::move(folder)) {
    if (array.version == 2) {
      separator_ = array.metadata["dimension_separator"].TextOr(".");
    } else {
      const Extension encoding = Extension::Of(array.metadata.Required("chunk_key_encoding"));
      if (encoding.name != "default" && encoding.name != "v2") {
        throw Error("the chunk key encoding '{}' is not supported", encoding.name);
      }
      if (encoding.name == "default") prefix_ = "c";
      separator_ = encoding.configuration["separator"].TextOr(prefix_.empty() ? "." : "/");
      if (array.is_sharded()) first_read_ = kFirstOfShard;
    }
    if (separator_ != "." && separator_ != "/")
      throw Error("'{}' cannot separate the parts of a chunk key", separator_);
  }

  std::optional<StoredChunk> Find(const Shape& position, ReadContext& /*context*/) const override {
    std::string key = prefix_;
    for (const uint64_t index : position) key.append(key.empty() ? "" : separator_).append(std::to_string(index));
    const std::optional<FileInfo> file = store_.Probe(JoinPath(folder_, key.empty() ? "0" : key), first_read_);
    if (!file) {
      CheckFolderExists();
      return std::nullopt;
    }
    if (file->is_folder) throw Error("{}: found a folder where a chunk should be", file->path);
    return StoredChunk{store_.Open(*file), {0, file->size}};
  }

 private:
  // Consolidated metadata outlives an array that was deleted or not copied, which must not read as all fill.
  void CheckFolderExists() const {
    if (has_folder_) return;
    if (!FindEntryFile(store_, folder_) && !store_.Stat(folder_))
      throw Error("{}: the array's folder is missing", folder_);
    has_folder_ = true;
  }

  const Store& store_;
  std::string folder_;
  std::string prefix_;
  std::string separator_;
  uint64_t first_read_ = kFirstOfChunk;
  mutable std::atomic<bool> has_folder_ = false;
};

std::string NameOfFolder(std::string_view folder) {
  constexpr std::string_view kEnding = ".zarr";
  std::string_view name = BaseName(folder);
  if (name.ends_with(kEnding)) name.remove_suffix(kEnding.size());
  return std::string(name.empty() || name == ".." ? "array" : name);
}

}  // namespace

Dataset Open(const Store& store, const FileInfo& entry) {
  if (!IsEntryFile(entry.path)) {
    throw Error("not a Zarr store: name its folder, or the zarr.json, .zmetadata, .zgroup or .zarray in it");
  }
  const std::string folder = FolderOf(entry.path);
  return BuildDataset(ReadHierarchy(store, entry), NameOfFolder(folder), [&](const Node& array) {
    return std::make_unique<ChunkFiles>(store, JoinPath(folder, array.path), array);
  });
}

FolderDatasets StoresIn(const Store& store) {
  return {.is_entry = IsEntryFile,
          .find_entry = [&store](const std::string& folder) { return FindEntryFile(store, folder); },
          .holds_chunks = [&store](const FileInfo& entry) { return IsArrayEntry(store, entry); }};
}

}  // namespace beacon::zarr
