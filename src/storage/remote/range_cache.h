#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/once.h"
#include "storage/store.h"

namespace beacon {

// Ranges of objects that have been or are being fetched; the least recently used go first. Thread-safe.
class RangeCache {
 public:
  struct Extent {
    ByteRange range;
    Once<std::string> bytes;

    uint64_t end() const { return range.offset + range.size; }
  };

  struct Claim {
    std::shared_ptr<Extent> extent;
    bool is_new = false;
  };

  explicit RangeCache(uint64_t capacity) : capacity_(capacity) {}

  // The extent of `object` that holds `offset`. If there is none, a new one: as much of `wanted`, which holds `offset`
  // too, as is between its neighbours.
  Claim Find(const std::string& object, uint64_t offset, ByteRange wanted);

  uint64_t capacity() const { return capacity_; }

 private:
  using Key = std::pair<std::string, uint64_t>;
  struct Entry {
    std::shared_ptr<Extent> extent;
    std::list<const Key*>::iterator use;
  };

  uint64_t capacity_;
  std::mutex mutex_;
  uint64_t size_ = 0;
  std::map<Key, Entry> entries_;
  std::list<const Key*> uses_;  // Oldest first.
};

}  // namespace beacon
