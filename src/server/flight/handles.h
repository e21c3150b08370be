#pragma once

#include <chrono>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "auth/rights.h"

namespace beacon::server {

// What clients have left with the server between calls, which they may never come back for. Thread-safe.
template <typename Value>
class Handles {
 public:
  // For each principal. Beyond them, the one that was used longest ago is dropped.
  static constexpr size_t kMostHandles = 4096;
  static constexpr uint64_t kMostBytes = 256 << 20;
  static constexpr std::chrono::hours kLife{12};

  void Put(const Principal& owner, const std::string& id, Value value, uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[owner.name];
    shelf.Remove(id);
    shelf.places[id] = shelf.entries.insert(shelf.entries.end(), {id, std::move(value), bytes, Clock::now()});
    shelf.bytes += bytes;
    while (shelf.entries.size() > kMostHandles || (shelf.bytes > kMostBytes && shelf.entries.size() > 1) ||
           Clock::now() - shelf.entries.front().used > kLife)
      shelf.Remove(shelf.entries.front().id);
  }

  std::optional<Value> Find(const Principal& owner, const std::string& id) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[owner.name];
    const auto place = shelf.places.find(id);
    if (place == shelf.places.end()) return std::nullopt;
    shelf.entries.splice(shelf.entries.end(), shelf.entries, place->second);
    place->second->used = Clock::now();
    return place->second->value;
  }

  bool Remove(const Principal& owner, const std::string& id) {
    const std::scoped_lock lock(mutex_);
    return shelves_[owner.name].Remove(id);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string id;
    Value value;
    uint64_t bytes;
    Clock::time_point used;
  };

  struct Shelf {
    bool Remove(const std::string& id) {
      const auto place = places.extract(id);
      if (place.empty()) return false;
      bytes -= place.mapped()->bytes;
      entries.erase(place.mapped());
      return true;
    }

    std::list<Entry> entries;
    std::map<std::string, typename std::list<Entry>::iterator> places;
    uint64_t bytes = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Shelf> shelves_;
};

}  // namespace beacon::server
