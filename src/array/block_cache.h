#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "array/array.h"

namespace beacon {

// Decoded blocks that several tiles or columns need; the least recently used go first. Thread-safe.
class BlockCache {
 public:
  explicit BlockCache(size_t capacity_bytes) : capacity_(capacity_bytes) {}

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
  };
  using Position = std::list<Entry>::iterator;

  std::shared_ptr<Slot> FindOrAdd(const std::shared_ptr<const Array>& array, const Box& box);
  void Remove(Position entry);

  size_t capacity_;
  std::atomic<size_t> size_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Oldest first.
  std::unordered_map<Key, Position, HashKey> positions_;
};

}  // namespace beacon
