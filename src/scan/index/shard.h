#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/store.h"

// A shard is one file of the index: named sections, each with a checksum. It is only ever replaced whole, by a rename,
// so processes need no locks. docs/index.md gives the layout.
namespace beacon {

struct IndexSettings {
  std::string folder;  // Empty for no index.
  uint64_t max_bytes = uint64_t{1} << 30;
};

class ShardReader {
 public:
  // Empty if there is no sound shard for `key`.
  static std::optional<ShardReader> Open(const IndexSettings& settings, const std::string& key);

  // Empty if there is no such section, or if it is damaged.
  std::optional<std::string> Read(std::string_view name) const;

  struct Section {
    ByteRange range;
    uint32_t checksum = 0;
  };
  const std::map<std::string, Section, std::less<>>& sections() const { return sections_; }

 private:
  std::shared_ptr<File> file_;
  std::string start_;  // Often the whole of it.
  std::map<std::string, Section, std::less<>> sections_;
};

// Returns the bytes written; 0 if it could not be.
uint64_t WriteShard(const IndexSettings& settings, const std::string& key,
                    const std::map<std::string, std::string>& sections);

// Notes that `bytes` were written and, when enough have been, removes the shards that were used least recently.
void LimitIndexSize(const IndexSettings& settings, uint64_t bytes);

}  // namespace beacon
