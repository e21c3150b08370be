#include "array/block_cache.h"

namespace beacon {

size_t BlockCache::HashKey::operator()(const Key& key) const {
  size_t hash = std::hash<const Array*>()(key.array);
  for (const uint64_t index : key.box.origin) hash = (hash * 0x9E3779B97F4A7C15) + index;
  return hash;
}

std::shared_ptr<const Block> BlockCache::GetOrRead(const std::shared_ptr<const Array>& array, const Box& box,
                                                   const std::function<std::shared_ptr<Block>()>& read) {
  const std::shared_ptr<Slot> slot = FindOrAdd(array, box);
  const std::scoped_lock lock(slot->reading);
  if (slot->block) return slot->block;
  slot->block = read();
  if (array->is_packs()) CountPack({array.get(), box}, slot->block->elements.size());
  return slot->block;
}

std::shared_ptr<BlockCache::Slot> BlockCache::FindOrAdd(const std::shared_ptr<const Array>& array, const Box& box) {
  constexpr size_t kEntryOverhead = 512;
  Key key{array.get(), box};
  const std::scoped_lock lock(mutex_);
  if (const auto found = positions_.find(key); found != positions_.end()) {
    if (!found->second->array.expired()) {
      entries_.splice(entries_.end(), entries_, found->second);
      return found->second->slot;
    }
    Remove(found->second);
  }
  auto slot = std::make_shared<Slot>();
  const size_t bytes =
      (CellCount(array->is_chunked() ? array->chunk_shape() : box.extent) * array->element_size()) + kEntryOverhead;
  if (bytes > capacity_ && !array->is_packs()) return slot;
  while (!entries_.empty() && (size_ + bytes > capacity_ || entries_.front().array.expired())) Remove(entries_.begin());
  size_ += bytes;
  entries_.push_back({key, array, slot, bytes, array->is_packs()});
  positions_.emplace(std::move(key), std::prev(entries_.end()));
  return slot;
}

void BlockCache::CountPack(const Key& key, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (dropped_packs_.erase(key) > 0) {
    capacity_ = std::min(capacity_ + bytes, most_bytes_);
    ++packs_behind_;
  }
  // Packs are mostly read in order, and one that goes early leaves its memory to the next.
  const auto old = positions_.find({key.array, {.origin = {key.box.origin[0] - packs_behind_}}});
  if (old != positions_.end()) Remove(old->second);
  const auto found = positions_.find(key);
  if (found == positions_.end()) return;
  found->second->bytes += bytes;
  size_ += bytes;
  entries_.splice(entries_.end(), entries_, found->second);
  while (entries_.size() > 1 && size_ > capacity_) Remove(entries_.begin());
}

void BlockCache::Remove(Position entry) {
  constexpr size_t kMostRemembered = 16 << 10;
  if (dropped_packs_.size() == kMostRemembered) dropped_packs_.clear();
  if (entry->is_pack) dropped_packs_.insert(entry->key);
  size_ -= entry->bytes;
  positions_.erase(entry->key);
  entries_.erase(entry);
}

}  // namespace beacon
