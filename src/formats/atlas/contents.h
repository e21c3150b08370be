#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "storage/store.h"

namespace beacon::atlas {

// In the order in which Atlas looks for them.
inline constexpr auto kMarkers =
    std::to_array<std::string_view>({"data.atlas", "atlas.json", "atlas.json.zst", "atlas.json.lz4", "atlas.msgpack",
                                     "atlas.msgpack.zst", "atlas.msgpack.lz4"});

// Which datasets a store has, and which arrays each has. A dataset's own attributes are on a placeholder array.
struct Contents {
  static constexpr uint32_t kPlaceholder = 0;

  struct Declared {
    uint32_t array = 0;
    uint32_t keys = 0;  // Of its attributes, in key_lists.
  };

  struct Member {
    std::string name;
    uint32_t schema = 0;
  };

  // Errors leave the marker's path to the caller.
  static Contents Read(const Store& store, const FileInfo& marker);

  std::vector<std::string> array_names;
  std::vector<std::vector<std::string>> key_lists;  // Each is sorted.
  std::vector<std::vector<Declared>> schemas;       // Each is sorted by array.
  std::vector<Member> members;                      // Without those that are deleted.
  std::map<std::string, ByteRange> segments;        // Where the arrays of each name are, in a single file.
  bool is_one_file = false;
};

}  // namespace beacon::atlas
