#pragma once

#include <string>

#include "storage/store.h"

namespace beacon {

// Files on disk. Relative paths start at the root; absolute paths are taken as they are.
class LocalStore final : public Store {
 public:
  // Throws if `root` is not a folder.
  explicit LocalStore(const std::string& root);

  std::optional<FileInfo> Stat(const std::string& path) const override;
  std::vector<FileInfo> List(const std::string& folder) const override;
  std::shared_ptr<File> Open(const FileInfo& info) const override;

  // The absolute path of `path`.
  std::string Resolve(const std::string& path) const;

 private:
  std::string root_;
};

}  // namespace beacon
