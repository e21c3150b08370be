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
  std::vector<FileInfo> List(const std::string& folder, const ParallelFor& parallel) const override;
  using Store::List;
  std::shared_ptr<File> Open(const FileInfo& info) const override;
  std::unique_ptr<Draft> Create(const std::string& path) const override;
  void Remove(const std::string& path) const override;
  std::string Resolve(const std::string& path) const override;

 private:
  std::string root_;
};

}  // namespace beacon
