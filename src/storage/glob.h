#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store.h"

namespace beacon {

// Datasets that are whole folders. Each is found as its entry file, and holds the datasets nested in it.
struct FolderDatasets {
  std::function<bool(std::string_view path)> is_entry;
  std::function<std::optional<FileInfo>(const std::string& folder)> find_entry;
  // Whether the entry's folder holds nothing but its chunks, which may be too many to list.
  std::function<bool(const FileInfo& entry)> holds_chunks;
};

// What counts as one dataset, and so what a folder stands for.
struct DatasetFinder {
  std::string description;  // For messages: "netcdf files (.nc, .nc4)".
  // Asked of each file below a folder; a file that a path or a pattern names is taken unasked.
  // Without it, a folder stands for nothing.
  std::function<bool(const FileInfo&)> accepts_file;
  // Called between listings, and may throw to stop.
  std::function<void()> check_cancelled;
  std::optional<FolderDatasets> folders;
  // For listing several folders at once; the functions above must then be thread-safe.
  ParallelFor parallel = ForEachInTurn;
  bool may_find_none = false;
};

// The files that `paths` stand for: each once, in the order of `paths` and sorted within one of them.
// A path is a file, a folder, or a pattern of *, ?, [a-z], {a,b} and ** (any depth of folders). As in a shell,
// wildcards pass over names that start with a dot. Throws if one of the paths matches nothing.
std::vector<FileInfo> ExpandPaths(const Store& store, const std::vector<std::string>& paths,
                                  const DatasetFinder& finder);

// The location of a table or a repository, as a store takes it.
std::string PlainFolder(std::string location);

// The folder that `path` is in; "" is the root.
std::string FolderOf(std::string_view path);

}  // namespace beacon
