#pragma once

#include <memory>
#include <string>

#include "duckdb/common/file_system.hpp"
#include "storage/store.h"

namespace beacon {

// A file of DuckDB's, pinned to the version that was listed and to the store, with its rights, that listed it.
struct PinnedFile final : duckdb::ExtendedOpenFileInfo {
  static duckdb::OpenFileInfo Make(std::shared_ptr<const Store> store, FileInfo info);
  // Null for a file that is only a path.
  static const PinnedFile* Of(const duckdb::OpenFileInfo& file);

  std::shared_ptr<const Store> store;
  FileInfo info;
};

// The one door to files for DuckDB. A statement reads through its store, and its writes are staged until it succeeds.
// DuckDB's own files, which are databases and spills, are on the local disk: relative paths start at `local_root`, and
// only its owner can enter `spill_folder`. Those that `is_own` refuses, by their absolute paths, cannot be used.
duckdb::unique_ptr<duckdb::FileSystem> MakeStoreFileSystem(std::string local_root, std::string spill_folder,
                                                           std::function<bool(const std::string&)> is_own);

}  // namespace beacon
