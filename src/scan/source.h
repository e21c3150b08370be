#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cf/table.h"
#include "formats/format.h"
#include "scan/index/shard.h"
#include "scan/runtime.h"
#include "storage/store.h"

namespace beacon {

struct Share;

struct Member {
  std::shared_ptr<const Container> container;  // Null for a file that is one dataset.
  size_t number = 0;
};

struct Listing {
  const Member* MemberOf(size_t file) const {
    return file < members.size() && members[file].container ? &members[file] : nullptr;
  }

  std::vector<FileInfo> files;
  std::vector<Member> members;  // For each file, if there is any container.
  int64_t started_ns = 0;       // Since 1970.
};

// What a reader's arguments say.
struct Source {
  std::shared_ptr<const Store> store;
  const Format* format = nullptr;  // Null: each file's ending decides.
  std::vector<std::string> paths;
  TableOptions options;
  Revision revision;
  std::map<std::string, std::string> nearest;  // A number or a time, by coordinate.
  std::shared_ptr<const Share> share;          // With it, nothing is listed.
  bool uses_netcdf_c = false;
  bool skips_unreadable = false;
  // For a source of any format: files of none are left out, and it is no error if that leaves nothing.
  bool lists_known_formats = false;
  std::function<bool(std::string_view path)> is_also_listed;  // Other files to list with those.
  IndexSettings index;
  std::map<std::string, ValueType> partition_types;  // Those that the user has declared.

  Listing ListFiles(Runtime& runtime) const;
  // With the members of each container in its place.
  Listing ListDatasets(Runtime& runtime) const;

  const Format& FormatOf(const FileInfo& file) const;

  // Reads one file's metadata and leaves no descriptor open. Its errors name the file.
  std::shared_ptr<const Table> Open(const FileInfo& file, const Member* member = nullptr) const;
};

// Gives back the descriptors that reading from `table` has taken.
void ReleaseFiles(const Table& table);

}  // namespace beacon
