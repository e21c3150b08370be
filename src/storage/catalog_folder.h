#pragma once

#include <functional>
#include <optional>
#include <string>

namespace beacon {

// The folder `catalog` of a data folder. It holds one database, whose name has the version of the stored format.
// While this lives, no other process writes to it.
class CatalogFolder {
 public:
  static constexpr int kVersion = 1;

  // Waits a while for other processes. Those that only read can share the folder, and do not create it.
  CatalogFolder(const std::string& data_folder, bool only_reads);
  CatalogFolder(const CatalogFolder&) = delete;
  CatalogFolder& operator=(const CatalogFolder&) = delete;
  ~CatalogFolder();

  // The database. If there is none and this may write, `create` makes one, which is then moved into place.
  std::optional<std::string> FindOrCreate(const std::function<void(const std::string& path)>& create) const;

  std::string PathOf(const std::string& name) const { return folder_ + '/' + name; }

 private:
  std::string folder_;
  bool only_reads_;
  int descriptor_ = -1;
};

}  // namespace beacon
