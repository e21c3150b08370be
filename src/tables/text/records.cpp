#include "tables/text/records.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/error.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr size_t kReadBytes = 256 << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The first delimiter or line end from `at`, looking at eight bytes at once.
const char* EndOfCell(const char* at, const char* end, char delimiter) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    const auto matches = [&](char c) {
      const uint64_t difference = word ^ (kOnes * static_cast<uint8_t>(c));
      return (difference - kOnes) & ~difference & (kOnes << 7);
    };
    if (const uint64_t found = matches(delimiter) | matches('\n') | matches('\r'))
      return at + (__builtin_ctzll(found) / 8);
  }
  while (at < end && *at != delimiter && *at != '\n' && *at != '\r') ++at;
  return at;
}

// The end of the quoted cell that starts at `at`. Null if it is not quoted, or not properly.
const char* EndOfQuotedCell(const char* at, const char* end, char delimiter, Record& record) {
  while (at < end && *at == ' ' && delimiter != ' ') ++at;
  if (at == end || *at != '"') return nullptr;
  record.has_quotes = true;
  do {
    at = std::find(at + 1, end, '"');
    if (at == end) {
      record.has_open_quote = true;
      return nullptr;
    }
    ++at;
  } while (at < end && *at == '"');
  while (at < end && *at == ' ' && delimiter != ' ') ++at;
  if (at == end || *at == delimiter || *at == '\n' || *at == '\r') return at;
  record.has_open_quote = true;
  return nullptr;
}

}  // namespace

bool Record::IsBlank() const {
  return std::ranges::all_of(
      cells, [](std::string_view cell) { return cell.empty() || (cell[0] <= ' ' && Trim(cell).empty()); });
}

size_t SplitRecord(std::string_view text, char delimiter, Record& record) {
  record.cells.clear();
  record.has_quotes = record.has_open_quote = false;
  const char* at = text.data();
  const char* end = at + text.size();
  for (;; ++at) {
    const char* start = at;
    if (at < end && *at != delimiter) {
      const bool may_be_quoted = (*at == '"' || *at == ' ') && !record.has_open_quote;
      const char* quoted_end = may_be_quoted ? EndOfQuotedCell(at, end, delimiter, record) : nullptr;
      at = quoted_end != nullptr ? quoted_end : EndOfCell(at, end, delimiter);
    }
    record.cells.emplace_back(start, at - start);
    if (at == end || *at != delimiter) break;
  }
  const std::string_view rest(at, end - at);
  record.line_end = rest.substr(0, rest.starts_with("\r\n") ? 2 : 1);
  return at - text.data() + record.line_end.size();
}

std::string_view Unquoted(std::string_view cell, std::string& storage) {
  if (cell.empty() || (cell[0] != '"' && cell[0] != ' ')) return cell;
  std::string_view inner = Trim(cell);
  if (inner.size() < 2 || inner.front() != '"' || inner.back() != '"') return cell;
  inner = inner.substr(1, inner.size() - 2);
  if (inner.find('"') == std::string_view::npos) return inner;
  storage.clear();
  for (size_t i = 0; i < inner.size(); ++i) {
    storage += inner[i];
    if (inner[i] != '"') continue;
    ++i;
    if (!inner.substr(i).starts_with('"')) return cell;
  }
  return storage;
}

RecordStream::RecordStream(TextStream stream) : stream_(std::move(stream)) {
  Refill();
  if (buffer_.starts_with(kByteOrderMark)) offset_ = position_ = kByteOrderMark.size();
}

void RecordStream::Refill() {
  buffer_.erase(0, std::exchange(position_, 0));
  has_more_ = AppendFrom(stream_, kReadBytes, buffer_);
}

std::string_view RecordStream::Peek() {
  const std::string_view text = std::string_view(buffer_).substr(position_);
  const size_t last_line_end = has_more_ ? text.find_last_of("\r\n") : std::string_view::npos;
  return text.substr(0, last_line_end);
}

const Record* RecordStream::Next(char delimiter) {
  while (true) {
    const std::string_view text = std::string_view(buffer_).substr(position_);
    if (text.empty() && !has_more_) return nullptr;
    const size_t size = SplitRecord(text, delimiter, record_);
    if (size > kMaxRecordBytes)
      throw Error("line {} is longer than the limit of {} bytes", next_line_, kMaxRecordBytes);
    const bool may_go_on = size == text.size() || (record_.has_open_quote && text.size() <= kMaxRecordBytes);
    if (may_go_on && has_more_) {
      Refill();
      continue;
    }
    line_ = next_line_;
    const std::string_view content = text.substr(0, size - record_.line_end.size());
    next_line_ += 1 + (record_.has_quotes ? std::ranges::count(content, '\n') : 0);
    position_ += size;
    offset_ += size;
    return &record_;
  }
}

void CheckIsText(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error("the text is in UTF-16, not UTF-8; pass encoding => 'utf-16'");
  }
  if (start.starts_with("PK\x03\x04")) throw Error("it is a ZIP archive or a workbook, not text");
  if (start.substr(0, 1024).find('\0') != std::string_view::npos)
    throw Error("it holds NUL bytes, so it is not text in UTF-8");
}

void Skip(const TextStream& stream, uint64_t size) {
  for (std::string skipped; size > 0; size -= skipped.size()) {
    skipped.clear();
    if (!AppendFrom(stream, std::min<uint64_t>(size, kReadBytes), skipped)) return;
  }
}

}  // namespace beacon
