#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cf/table.h"
#include "formats/format.h"
#include "scan/runtime.h"
#include "storage/store.h"

namespace beacon {

// What a reader's arguments say.
struct Source {
  std::shared_ptr<const Store> store;
  const Format* format = nullptr;  // Null: each file's ending decides.
  std::vector<std::string> paths;
  TableOptions options;
  bool uses_netcdf_c = false;

  std::vector<FileInfo> ListFiles(const Runtime& runtime) const;

  // Reads one file's metadata and leaves no descriptor open. Its errors name the file.
  std::shared_ptr<const Table> Open(const FileInfo& file) const;
};

// Gives back the descriptors that reading from `table` has taken.
void ReleaseFiles(const Table& table);

}  // namespace beacon
