#pragma once

#include <memory>
#include <string>

#include "duckdb/common/virtual_file_system.hpp"
#include "storage/local_store.h"

namespace beacon {

// The one door to files for DuckDB's own readers, COPY and ATTACH. Relative paths start at the store's root.
class RootedFileSystem final : public duckdb::VirtualFileSystem {
 public:
  // Only its owner can enter `spill_folder`, if DuckDB comes to create it.
  RootedFileSystem(std::shared_ptr<const LocalStore> store, std::string spill_folder)
      : store_(std::move(store)), spill_folder_(std::move(spill_folder)) {}

  using Opener = duckdb::optional_ptr<duckdb::FileOpener>;

  bool DirectoryExists(const std::string& path, Opener opener) override;
  void CreateDirectory(const std::string& path, Opener opener) override;
  void RemoveDirectory(const std::string& path, Opener opener) override;
  void MoveFile(const std::string& source, const std::string& target, Opener opener) override;
  bool FileExists(const std::string& path, Opener opener) override;
  bool IsPipe(const std::string& path, Opener opener) override;
  void RemoveFile(const std::string& path, Opener opener) override;
  bool TryRemoveFile(const std::string& path, Opener opener) override;
  void RemoveFiles(const duckdb::vector<std::string>& paths, Opener opener) override;
  std::string CanonicalizePath(const std::string& path, Opener opener) override;

 protected:
  duckdb::unique_ptr<duckdb::FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, duckdb::FileOpenFlags flags,
                                                          Opener opener) override;
  bool ListFilesExtended(const std::string& path, const std::function<void(duckdb::OpenFileInfo&)>& callback,
                         Opener opener) override;
  duckdb::unique_ptr<duckdb::MultiFileList> GlobFilesExtended(const std::string& pattern,
                                                              const duckdb::FileGlobInput& input,
                                                              Opener opener) override;

 private:
  std::string Resolve(const std::string& path) const;

  std::shared_ptr<const LocalStore> store_;
  std::string spill_folder_;
};

}  // namespace beacon
