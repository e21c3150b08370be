#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "common/buffer.h"
#include "common/error.h"

namespace beacon {

// A record in a buffer of rkyv 0.8 with 64-bit pointers. Offsets are from the record's start, and all are checked.
class Rkyv {
 public:
  class List;

  // The root is the end of its buffer.
  static Rkyv Root(Bytes buffer, uint64_t size) {
    if (buffer.size() < size) Fail();
    return {buffer, buffer.size() - size};
  }

  Rkyv At(uint64_t offset) const { return {buffer_, position_ + offset}; }

  Bytes Raw(uint64_t offset, uint64_t size) const {
    const uint64_t start = position_ + offset;
    if (start > buffer_.size() || size > buffer_.size() - start) Fail();
    return buffer_.subspan(start, size);
  }

  template <typename T>
  T Get(uint64_t offset = 0) const {
    T value;
    std::memcpy(&value, Raw(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }

  // Of an enum.
  uint8_t Tag(uint64_t offset = 0) const { return Get<uint8_t>(offset); }
  // The value of an Option whose values are aligned to 8 bytes.
  std::optional<Rkyv> Option(uint64_t offset = 0) const {
    return Tag(offset) != 0 ? std::optional(At(offset + 8)) : std::nullopt;
  }
  Rkyv Boxed(uint64_t offset) const { return At(offset + Get<uint64_t>(offset)); }

  std::string_view Text(uint64_t offset = 0) const {
    const std::string_view in_place = AsText(Raw(offset, 16));
    const auto word = Get<uint64_t>(offset);
    if ((word & 0xC0) != 0x80) return in_place.substr(0, in_place.find('\xff'));
    return AsText(Raw(offset + Get<uint64_t>(offset + 8), (word & 0x3F) | ((word >> 8) << 6)));
  }

  List Vec(uint64_t offset, uint64_t item_size) const;
  // Each item is a key and then its value.
  List OrderedMap(uint64_t offset, uint64_t item_size) const;

 private:
  Rkyv(Bytes buffer, uint64_t position) : buffer_(buffer), position_(position) {}

  [[noreturn]] static void Fail() { throw Error("it is damaged: a record lies outside its block"); }

  Bytes buffer_;
  uint64_t position_;  // It may have wrapped round, as pointers are signed.
};

class Rkyv::List {
 public:
  List(Rkyv first, uint64_t size, uint64_t item_size) : first_(first), size_(size), item_size_(item_size) {
    if (size > UINT32_MAX * uint64_t{2}) Fail();
    if (size > 0) bytes_ = first.Raw(0, size * item_size);
  }

  size_t size() const { return size_; }
  Bytes bytes() const { return bytes_; }
  Rkyv operator[](uint64_t index) const {
    if (index >= size_) Fail();
    return first_.At(index * item_size_);
  }

 private:
  Rkyv first_;
  uint64_t size_;
  uint64_t item_size_;
  Bytes bytes_;
};

inline Rkyv::List Rkyv::Vec(uint64_t offset, uint64_t item_size) const {
  return {Boxed(offset), Get<uint64_t>(offset + 8), item_size};
}

inline Rkyv::List Rkyv::OrderedMap(uint64_t offset, uint64_t item_size) const {
  return {Boxed(offset + 24), Get<uint64_t>(offset + 8), item_size};
}

}  // namespace beacon
