#include "formats/metadata_reader.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "storage/remote/kept_metadata.h"

namespace beacon {
namespace {

constexpr uint64_t kPage = 4 << 10;
constexpr uint64_t kWindow = 64 << 10;
// Metadata that needs more windows than this is scattered, and is read a page at a time.
constexpr size_t kLargeWindows = 64;

constexpr uint64_t kBaseBudget = 128 << 20;
constexpr uint64_t kBudgetPerByte = 16;
constexpr uint64_t kLargestBudget = uint64_t{4} << 30;

}  // namespace

MetadataReader::MetadataReader(std::shared_ptr<const File> file)
    : file_(std::move(file)),
      budget_(std::min(kLargestBudget, kBaseBudget + (kBudgetPerByte * std::min(file_->size(), kLargestBudget)))) {}

Bytes MetadataReader::Read(uint64_t offset, uint64_t size) {
  if (offset < window_offset_ || size > window_.size() || offset - window_offset_ > window_.size() - size) {
    MoveToWindow(offset, size);
  }
  Charge(size);
  return window_.subspan(offset - window_offset_, size);
}

void MetadataReader::Charge(uint64_t bytes) {
  if (bytes > budget_) throw Error("the metadata is too large for a file of {} bytes, or it loops", file_->size());
  budget_ -= bytes;
}

void MetadataReader::MoveToWindow(uint64_t offset, uint64_t size) {
  file_->CheckRange({offset, size});
  auto window = windows_.upper_bound(offset);
  if (window != windows_.begin()) --window;
  if (window == windows_.end() || window->first > offset || window->first + window->second.size() < offset + size) {
    const uint64_t start = offset - (offset % kPage);
    const uint64_t ahead = windows_.size() < kLargeWindows ? kWindow : 2 * kPage;
    const uint64_t end = std::min(std::max(start + ahead, offset + size), file_->size());
    Charge(end - start);
    Buffer bytes;
    ReadMetadata(*file_, Metadata::kHeader, start, bytes.Reset(end - start));
    window = windows_.emplace(start, std::move(bytes));
  }
  window_offset_ = window->first;
  window_ = window->second.bytes();
}

std::string CleanText(std::string_view bytes) {
  while (bytes.ends_with('\0')) bytes.remove_suffix(1);
  return IsAscii(bytes) ? std::string(bytes) : ToValidUtf8(bytes);
}

}  // namespace beacon
