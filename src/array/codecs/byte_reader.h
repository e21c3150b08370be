#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/buffer.h"
#include "common/error.h"

namespace beacon {

static_assert(std::endian::native == std::endian::little, "the readers assume a little-endian machine");

// The unsigned integer in at most 8 bytes.
inline uint64_t LoadLittleEndian(Bytes bytes) {
  uint64_t value = 0;
  if (bytes.size() == sizeof(value)) {
    std::memcpy(&value, bytes.data(), sizeof(value));
    return value;
  }
  for (size_t i = bytes.size(); i > 0; --i) value = (value << 8) | bytes[i - 1];
  return value;
}

inline uint64_t LoadBigEndian(Bytes bytes) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes) value = (value << 8) | byte;
  return value;
}

// Takes fields from the front of some bytes, and throws when they run out.
class ByteReader {
 public:
  // `what` names the structure in errors, as in "a link message". It must outlive this.
  ByteReader(Bytes bytes, const char* what) : rest_(bytes), what_(what) {}

  Bytes Take(uint64_t size) {
    if (size > rest_.size()) Fail("it ends too early");
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  void Skip(uint64_t size) { Take(size); }

  uint8_t Byte() { return Take(1)[0]; }
  uint64_t Little(size_t width) { return LoadLittleEndian(Take(width)); }
  uint64_t Big(size_t width) { return LoadBigEndian(Take(width)); }

  // The text before the next NUL, which is taken too.
  std::string_view TerminatedText() {
    const std::string_view text = AsText(rest_).substr(0, AsText(rest_).find('\0'));
    Skip(text.size() + 1);
    return text;
  }

  Bytes rest() const { return rest_; }

  [[noreturn]] void Fail(std::string_view cause) const { throw Error("{} is damaged: {}", what_, cause); }

 private:
  Bytes rest_;
  const char* what_;
};

}  // namespace beacon
