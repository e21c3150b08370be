#pragma once

#include <atomic>
#include <memory>

#include "storage/remote/range_cache.h"
#include "storage/remote/requests.h"

namespace beacon {

// One version of an object, read in few requests.
class RemoteFile final : public File {
 public:
  // A file up to this size takes one request.
  static constexpr uint64_t kSmallBytes = 1 << 20;

  RemoteFile(FileInfo info, RemotePlace place, std::shared_ptr<RangeCache> cache);

  void Read(uint64_t offset, MutableBytes out) const override;
  bool is_remote() const override { return true; }
  void Prefetch(std::span<const ByteRange> ranges) const override;
  void Release() const override {}

  // Takes the first bytes, which came with the answer that the object exists.
  void Keep(std::string start) const;

 private:
  struct Object;

  void FetchSoon(uint64_t begin, uint64_t end) const;
  void FollowStream(ByteRange read) const;
  ByteRange Widened(uint64_t begin, uint64_t end) const;

  std::shared_ptr<const Object> object_;
  std::shared_ptr<RangeCache> cache_;
  mutable std::atomic<bool> is_announced_ = false;  // Whether its reader has said all that it reads.
  mutable std::atomic<uint64_t> stream_end_ = 0;
  mutable std::atomic<uint64_t> stream_bytes_ = 0;
};

}  // namespace beacon
