#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <vector>

namespace beacon {

// The room that writing any number needs.
inline constexpr size_t kNumberRoom = 32;

// Writes the shortest text that reads back as `value`, in the style of Python's repr, and returns its end.
template <typename Float>
char* WriteFloat(Float value, char* out) {
  const Float magnitude = std::abs(value);
  if (std::isnan(value)) return std::to_chars(out, out + kNumberRoom, magnitude).ptr;
  if (value != 0 && (magnitude < Float(1e-4) || magnitude >= Float(1e16))) {
    return std::to_chars(out, out + kNumberRoom, value, std::chars_format::scientific).ptr;
  }
  char* end = std::to_chars(out, out + kNumberRoom, value, std::chars_format::fixed).ptr;
  if (value == static_cast<Float>(static_cast<int64_t>(value))) {
    *end++ = '.';
    *end++ = '0';
  }
  return end;
}

// WriteFloat with a memory of recent values. Packed and rounded measurements have few distinct ones, and looking
// one up is several times faster than finding its shortest digits.
template <typename Float>
class FloatWriter {
 public:
  char* Write(Float value, char* out) {
    if (entries_.empty()) {
      if (++written_ < kEntries) return WriteFloat(value, out);
      entries_.resize(kEntries);
    }
    const auto bits = uint64_t{std::bit_cast<std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>>(value)};
    Entry& entry = entries_[((bits ^ (bits >> 29)) * kGoldenRatio) >> (64 - kIndexBits)];
    if (entry.bits == bits && entry.length != 0) {
      std::memcpy(out, entry.text.data(), entry.text.size());
      return out + entry.length;
    }
    char* end = WriteFloat(value, out);
    if (const size_t length = end - out; length <= entry.text.size()) {
      entry.bits = bits;
      entry.length = static_cast<uint8_t>(length);
      std::memcpy(entry.text.data(), out, entry.text.size());
    }
    return end;
  }

 private:
  static constexpr int kIndexBits = 15;
  static constexpr size_t kEntries = size_t{1} << kIndexBits;
  static constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

  struct alignas(32) Entry {
    uint64_t bits = 0;
    std::array<char, 23> text{};
    uint8_t length = 0;
  };

  size_t written_ = 0;  // A short result is not worth the table.
  std::vector<Entry> entries_;
};

}  // namespace beacon
