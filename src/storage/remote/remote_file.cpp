#include "storage/remote/remote_file.h"

#include <algorithm>
#include <cstring>

#include "common/checked.h"
#include "common/io_threads.h"

namespace beacon {
namespace {

// Longer ranges are cut, as one connection is much slower than many.
constexpr uint64_t kLargestRequest = 2 << 20;
// Fetching a gap this long costs about as much as another request among many.
constexpr uint64_t kLargestGap = 128 << 10;
// For a read that nobody announced, such as one of HDF5's scattered metadata.
constexpr uint64_t kBehind = 32 << 10;
constexpr uint64_t kAhead = 256 << 10;
constexpr uint64_t kLongestStreamAhead = 32 << 20;

}  // namespace

struct RemoteFile::Object {
  const std::string& Load(RangeCache::Extent& extent) const {
    return extent.bytes.Get([&] {
      std::optional<ObjectPart> part = place.requests->Run(
          [&](const CheckCancelled& check) { return place.bucket->Get(place.key, extent.range, &info, check); });
      if (!part) throw Error("the file was removed while the query was running");
      if (part->offset > extent.range.offset || part->offset + part->bytes.size() < extent.end())
        throw Error("the server sent other bytes than it was asked for");
      if (part->bytes.size() == extent.range.size) return std::move(part->bytes);
      return part->bytes.substr(extent.range.offset - part->offset, extent.range.size);
    });
  }

  FileInfo info;
  RemotePlace place;
  std::string name;  // Of this version.
};

RemoteFile::RemoteFile(FileInfo info, RemotePlace place, std::shared_ptr<RangeCache> cache)
    : File(std::move(info)), cache_(std::move(cache)) {
  std::string name = std::format("{}\n{}\n{}", place.url, this->info().etag, size());
  object_ = std::make_shared<const Object>(this->info(), std::move(place), std::move(name));
}

void RemoteFile::Keep(std::string start) const {
  if (start.empty()) return;
  const std::shared_ptr<RangeCache::Extent> extent = cache_->Find(object_->name, 0, {0, start.size()}).extent;
  if (extent->range.size == start.size()) extent->bytes.Get([&] { return std::move(start); });
}

ByteRange RemoteFile::Widened(uint64_t begin, uint64_t end) const {
  if (size() <= kSmallBytes) return {0, size()};
  const uint64_t first = end - begin < kBehind ? begin - (begin % kBehind) : begin;
  return {first, std::min(std::clamp(end, begin + kAhead, begin + kLargestRequest), size()) - first};
}

void RemoteFile::Read(uint64_t offset, MutableBytes out) const {
  CheckRange({offset, out.size()});
  const uint64_t end = offset + out.size();
  for (bool is_first = true; offset < end; is_first = false) {
    const auto [extent, is_new] = cache_->Find(object_->name, offset, Widened(offset, end));
    if (is_new) is_announced_ = false;
    FetchSoon(extent->end(), std::min(end, extent->end() + std::min(kLongestStreamAhead, cache_->capacity() / 8)));
    if (is_first && !is_announced_) FollowStream({offset, out.size()});
    const size_t count =
        object_->Load(*extent).copy(reinterpret_cast<char*>(out.data()), out.size(), offset - extent->range.offset);
    offset += count;
    out = out.subspan(count);
  }
}

// The longer reads have followed one another, the further ahead it fetches.
void RemoteFile::FollowStream(ByteRange read) const {
  const uint64_t end = read.offset + read.size;
  const uint64_t last_end = stream_end_.exchange(end);
  const bool follows = read.offset + kLargestRequest >= last_end && read.offset <= last_end + kLargestGap;
  stream_bytes_ = read.size + (follows ? stream_bytes_.load() : 0);
  if (stream_bytes_ == read.size || stream_bytes_ < kSmallBytes) return;
  const uint64_t ahead = std::min({4 * stream_bytes_, kLongestStreamAhead, cache_->capacity() / 8});
  FetchSoon(end, std::min(CeilDivide(end + ahead, kLargestRequest) * kLargestRequest, size()));
}

void RemoteFile::Prefetch(std::span<const ByteRange> ranges) const {
  is_announced_ = true;
  std::vector<ByteRange> sorted;
  std::ranges::copy_if(ranges, std::back_inserter(sorted), [&](ByteRange range) {
    return range.size > 0 && range.offset <= size() && range.size <= size() - range.offset;
  });
  if (!sorted.empty() && size() <= kSmallBytes) sorted = {{0, size()}};
  std::ranges::sort(sorted, {}, &ByteRange::offset);
  for (size_t i = 0; i < sorted.size();) {
    const uint64_t begin = sorted[i].offset;
    uint64_t end = begin;
    for (; i < sorted.size() && sorted[i].offset <= end + kLargestGap; ++i)
      end = std::max(end, sorted[i].offset + sorted[i].size);
    FetchSoon(begin, std::min(end, begin + (cache_->capacity() / 2)));
  }
}

void RemoteFile::FetchSoon(uint64_t begin, uint64_t end) const {
  while (begin < end) {
    const RangeCache::Claim claim = cache_->Find(object_->name, begin, {begin, std::min(end - begin, kLargestRequest)});
    begin = claim.extent->end();
    if (!claim.is_new) continue;
    PostToIoThreads([object = object_, kept = std::weak_ptr(claim.extent)] {
      if (const std::shared_ptr<RangeCache::Extent> extent = kept.lock()) object->Load(*extent);
    });
  }
}

}  // namespace beacon
