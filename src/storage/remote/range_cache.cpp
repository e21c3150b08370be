#include "storage/remote/range_cache.h"

#include <algorithm>

namespace beacon {

RangeCache::Claim RangeCache::Find(const std::string& object, uint64_t offset, ByteRange wanted) {
  constexpr uint64_t kEntryBytes = 512;
  uint64_t begin = wanted.offset;
  uint64_t end = wanted.offset + wanted.size;
  const std::scoped_lock lock(mutex_);
  const auto after = entries_.upper_bound({object, offset});
  if (after != entries_.end() && after->first.first == object) end = std::min(end, after->first.second);
  if (after != entries_.begin() && std::prev(after)->first.first == object) {
    const Entry& before = std::prev(after)->second;
    if (offset < before.extent->end()) {
      uses_.splice(uses_.end(), uses_, before.use);
      return {before.extent};
    }
    begin = std::max(begin, before.extent->end());
  }
  for (size_ += end - begin + kEntryBytes; size_ > capacity_ && !uses_.empty(); uses_.pop_front()) {
    const auto oldest = entries_.find(*uses_.front());
    size_ -= oldest->second.extent->range.size + kEntryBytes;
    entries_.erase(oldest);
  }
  const auto added = entries_.try_emplace({object, begin}).first;
  added->second = {std::make_shared<Extent>(), uses_.insert(uses_.end(), &added->first)};
  added->second.extent->range = {begin, end - begin};
  return {added->second.extent, true};
}

}  // namespace beacon
