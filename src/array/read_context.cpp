#include "array/read_context.h"

#include <algorithm>
#include <cstring>

#include "array/block_cache.h"

namespace beacon {
namespace {

constexpr uint64_t kSmallRange = 2 << 10;
constexpr uint64_t kFirstWindow = 4 << 10;
constexpr uint64_t kLargestWindow = 128 << 10;

}  // namespace

Bytes ReadContext::Fetch(const std::shared_ptr<const File>& file, ByteRange range) {
  file->CheckRange(range);
  counts.bytes += range.size;
  const bool same_file = !window_file_.owner_before(file) && !file.owner_before(window_file_);
  const bool follows = same_file && range.offset >= window_offset_;
  const uint64_t window_end = window_offset_ + window_.size();
  if (!follows || range.offset + range.size > window_end) {
    uint64_t size = range.size;
    if (size <= kSmallRange) {
      // The window grows only while the reads stay close together.
      const bool is_near = follows && range.offset <= window_end + kFirstWindow;
      size = is_near ? std::clamp<uint64_t>(2 * window_.size(), kFirstWindow, kLargestWindow) : size;
      size = std::min(size, file->size() - range.offset);
    }
    window_file_.reset();
    file->Read(range.offset, window_.Reset(size));
    window_file_ = file;
    window_offset_ = range.offset;
  }
  return window_.bytes().subspan(range.offset - window_offset_, range.size);
}

void ReadContext::FetchInto(const std::shared_ptr<const File>& file, uint64_t offset, MutableBytes out) {
  if (out.size() <= kSmallRange) {
    std::ranges::copy(Fetch(file, {offset, out.size()}), out.begin());
    return;
  }
  file->Read(offset, out);
  counts.bytes += out.size();
}

std::shared_ptr<const Block> ReadContext::ReadShared(const std::shared_ptr<const Array>& array, const Box& box) {
  const auto read = [&] {
    auto block = std::make_shared<Block>();
    array->Read(box, *this, *block);
    return block;
  };
  return cache_ != nullptr ? cache_->GetOrRead(array, box, read) : read();
}

}  // namespace beacon
