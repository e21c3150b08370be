#pragma once

#include "array/dataset.h"
#include "formats/rkyv.h"

namespace beacon::bbf {

// A type tag, and how its values are held once they are read: in elements that have one value to spare for NULL.
class Type {
 public:
  // Throws for an unknown tag.
  explicit Type(uint8_t tag);
  static Type OfCounts() { return Type(9); }

  bool operator==(const Type&) const = default;

  bool is_null() const { return tag_ == 0; }
  bool is_time() const { return tag_ >= kSeconds && tag_ < kText; }
  bool is_text() const { return own() == ElementType::kText; }
  bool is_binary() const { return tag_ > kText; }
  int64_t ticks_a_second() const;

  ElementType own() const;
  ElementType held() const;
  // The bytes of the held element that stands for NULL.
  std::string_view null_element() const;

  Variable Describe(std::string name) const;

 private:
  static constexpr uint8_t kSeconds = 12;
  static constexpr uint8_t kText = 16;

  uint8_t tag_;
};

// One stored array, plain or in runs.
class Values {
 public:
  static constexpr uint64_t kRecordBytes = 72;

  explicit Values(Rkyv array);

  uint64_t size() const { return size_; }
  Type type() const { return type_; }

  // Makes `out` the `count` elements from `first`, held as for `wanted`. Text may point into the array's buffer.
  void Read(uint64_t first, uint64_t count, Type wanted, Block& out) const;

 private:
  void ReadRuns(uint64_t first, uint64_t count, Type wanted, Block& out) const;
  void ReadTexts(uint64_t first, uint64_t count, Type wanted, Block& out) const;
  void ReadNumbers(uint64_t first, uint64_t count, Type wanted, Block& out) const;
  bool IsNull(uint64_t index) const { return !validity_.empty() && ((validity_[index / 8] >> (index % 8)) & 1U) == 0; }

  Rkyv array_;
  bool has_runs_;
  Type type_;
  uint64_t size_ = 0;
  Bytes validity_;
};

}  // namespace beacon::bbf
