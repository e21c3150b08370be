#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "array/read_context.h"

namespace beacon {

// Numbered blocks of one file, each of which holds the values of many small arrays and is compressed as a whole.
// It is an array only so that the cache can hold them. Thread-safe.
// NOLINTNEXTLINE(misc-multiple-inheritance): the second only gives shared_from_this.
class Packs : public Array, public std::enable_shared_from_this<Packs> {
 public:
  static constexpr uint64_t kMaxBytes = uint64_t{1} << 32;

  Packs(std::shared_ptr<const File> file, std::vector<ByteRange> ranges);

  // Its bytes are the block's elements. Errors name the file.
  std::shared_ptr<const Block> Get(size_t number, ReadContext& context) const;
  void PrefetchPack(size_t number) const;

  void Read(const Box& box, ReadContext& context, Block& out) const final;
  bool is_packs() const final { return true; }

 private:
  enum class State : uint8_t { kUntouched, kFetching, kUnpacking, kUnpacked };

  virtual void Unpack(size_t number, Bytes stored, Buffer& out) const = 0;
  void UnpackAhead(size_t number, ReadContext& context) const;

  std::shared_ptr<const File> file_;
  std::vector<ByteRange> ranges_;
  mutable std::vector<std::atomic<State>> states_;
  // For readers without a cache.
  mutable std::mutex mutex_;
  mutable std::pair<size_t, std::shared_ptr<const Block>> last_;
};

}  // namespace beacon
