#pragma once

#include <cstring>
#include <optional>

#include "common/buffer.h"
#include "common/error.h"

namespace beacon::icechunk {

// A table in a FlatBuffer. Every offset is checked. An absent number is 0, and an absent vector is empty.
class FlatTable {
 public:
  // A vector of tables.
  class List {
   public:
    List(Bytes buffer, Bytes offsets) : buffer_(buffer), offsets_(offsets) {}

    size_t size() const { return offsets_.size() / sizeof(uint32_t); }
    FlatTable operator[](size_t index) const {
      if (index >= size()) Fail();
      return {buffer_, Follow(buffer_, (offsets_.data() - buffer_.data()) + (index * sizeof(uint32_t)))};
    }

   private:
    Bytes buffer_;
    Bytes offsets_;
  };

  static FlatTable Root(Bytes buffer) { return {buffer, Follow(buffer, 0)}; }

  bool Has(size_t slot) const { return Place(slot) != 0; }

  template <typename T>
  T Number(size_t slot) const {
    return Has(slot) ? Load<T>(buffer_, Place(slot)) : T{};
  }

  // Throws if it is absent.
  Bytes Struct(size_t slot, size_t size) const { return Slice(buffer_, Needed(slot), size); }
  FlatTable Table(size_t slot) const { return {buffer_, Follow(buffer_, Needed(slot))}; }

  Bytes Vector(size_t slot, size_t item_size = 1) const {
    if (!Has(slot)) return {};
    const uint64_t start = Follow(buffer_, Place(slot));
    return Slice(buffer_, start + sizeof(uint32_t), Load<uint32_t>(buffer_, start) * item_size);
  }
  std::string_view Text(size_t slot) const { return AsText(Vector(slot)); }
  List Tables(size_t slot) const { return {buffer_, Vector(slot, sizeof(uint32_t))}; }

  template <typename T>
  static T Load(Bytes bytes, uint64_t position) {
    T value;
    std::memcpy(&value, Slice(bytes, position, sizeof(T)).data(), sizeof(T));
    return value;
  }

 private:
  FlatTable(Bytes buffer, uint64_t position) : buffer_(buffer), position_(position) {
    const uint64_t start = position - Load<int32_t>(buffer, position);
    fields_ = Slice(buffer, start, Load<uint16_t>(buffer, start));
  }

  [[noreturn]] static void Fail() { throw Error("it is damaged: a record is missing or lies outside it"); }

  static Bytes Slice(Bytes bytes, uint64_t position, uint64_t size) {
    if (position > bytes.size() || size > bytes.size() - position) Fail();
    return bytes.subspan(position, size);
  }

  static uint64_t Follow(Bytes buffer, uint64_t position) { return position + Load<uint32_t>(buffer, position); }

  // 0 if it is absent.
  uint64_t Place(size_t slot) const {
    const size_t entry = (2 + slot) * sizeof(uint16_t);
    const uint16_t offset = entry < fields_.size() ? Load<uint16_t>(fields_, entry) : 0;
    return offset != 0 ? position_ + offset : 0;
  }

  uint64_t Needed(size_t slot) const {
    if (!Has(slot)) Fail();
    return Place(slot);
  }

  Bytes buffer_;
  uint64_t position_;
  Bytes fields_;  // The vtable.
};

}  // namespace beacon::icechunk
