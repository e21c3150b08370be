#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "array/array.h"

namespace beacon {

// Decoded blocks that several tiles or columns need; the least recently used go first. Thread-safe.
class BlockCache {
 public:
  // A pack is read for each small array in it. So if one is wanted again after it had to go, the capacity grows, up to
  // `most_bytes`; and the newest stays, whatever its size.
  explicit BlockCache(size_t capacity_bytes, size_t most_bytes = 0)
      : capacity_(capacity_bytes), most_bytes_(std::max(capacity_bytes, most_bytes)) {}

  // Threads that ask for the same block wait for the one that reads it.
  std::shared_ptr<const Block> GetOrRead(const std::shared_ptr<const Array>& array, const Box& box,
                                         const std::function<std::shared_ptr<Block>()>& read);

  size_t size_bytes() const { return size_; }

 private:
  struct Key {
    const Array* array;
    Box box;

    bool operator==(const Key&) const = default;
  };
  struct HashKey {
    size_t operator()(const Key& key) const;
  };
  struct Slot {
    std::mutex reading;
    std::shared_ptr<const Block> block;
  };
  struct Entry {
    Key key;
    std::weak_ptr<const Array> array;  // Tells a new array at the same address from the one that was cached.
    std::shared_ptr<Slot> slot;
    size_t bytes;
    bool is_pack;
  };
  using Position = std::list<Entry>::iterator;

  std::shared_ptr<Slot> FindOrAdd(const std::shared_ptr<const Array>& array, const Box& box);
  void CountPack(const Key& key, size_t bytes);
  void Remove(Position entry);

  size_t capacity_;
  size_t most_bytes_;
  uint64_t packs_behind_ = 3;
  std::atomic<size_t> size_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Oldest first.
  std::unordered_map<Key, Position, HashKey> positions_;
  std::unordered_set<Key, HashKey> dropped_packs_;
};

}  // namespace beacon
