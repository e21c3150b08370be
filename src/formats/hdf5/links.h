#pragma once

#include <string_view>
#include <vector>

#include "formats/hdf5/object_header.h"

namespace beacon::hdf5 {

// A name in a group.
struct Link {
  enum class Kind : uint8_t { kHard, kSoft, kExternal };

  std::string_view name;
  Kind kind = Kind::kHard;
  uint64_t address = kNoAddress;  // Of a hard link's object.
  std::string_view path;          // Of a soft link.
  uint64_t creation_order = 0;
};

// The names that an old group, or a list of external files, points into.
Bytes ReadLocalHeap(const Source& source, uint64_t address);

bool IsGroup(const ObjectHeader& header);

// In the order of creation if the group tracks it, and otherwise by name.
std::vector<Link> ReadLinks(const Source& source, const ObjectHeader& group);

}  // namespace beacon::hdf5
