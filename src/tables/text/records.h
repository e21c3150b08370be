#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tables/text/text_stream.h"

// Delimited text, quoted as in RFC 4180.
namespace beacon {

inline constexpr size_t kMaxRecordBytes = 2'000'000;

struct Record {
  std::vector<std::string_view> cells;  // With their quotes.
  std::string_view line_end;            // Empty where the text ends first.
  bool has_quotes = false;
  bool has_open_quote = false;  // One that is never closed, or that text follows. It was taken for a character.

  bool IsBlank() const;
};

// Splits off the first record of `text`, and returns its size.
size_t SplitRecord(std::string_view text, char delimiter, Record& record);

// Without its quotes. The result may point into `storage`.
std::string_view Unquoted(std::string_view cell, std::string& storage);

// Reads a stream a record at a time, after any byte-order mark.
class RecordStream {
 public:
  explicit RecordStream(TextStream stream);

  // The next 256 KiB or so, in whole lines.
  std::string_view Peek();

  // Null at the end. It is valid until the next call.
  const Record* Next(char delimiter);

  uint64_t line() const { return line_; }      // Where the last record starts, from 1.
  uint64_t offset() const { return offset_; }  // Of the next record.

 private:
  void Refill();

  TextStream stream_;
  std::string buffer_;
  size_t position_ = 0;
  bool has_more_ = true;
  Record record_;
  uint64_t line_ = 0;
  uint64_t next_line_ = 1;
  uint64_t offset_ = 0;
};

// Throws, with the likely cause, if the start of a file shows that it is not text in UTF-8.
void CheckIsText(std::string_view start);

// Reads past the first `size` bytes.
void Skip(const TextStream& stream, uint64_t size);

}  // namespace beacon
