#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "array/read_context.h"
#include "cf/table.h"
#include "formats/container.h"
#include "scan/index/record.h"

namespace beacon {

// What is known of some values of a column.
struct ValueRange {
  bool is_known = false;
  bool has_values = false;
  bool has_nulls = false;
  ValueType type = ValueType::kText;
  // Numbers, and times as ticks. A long double holds every one exactly.
  long double min = 0;
  long double max = 0;
  // For kText and kModelTime.
  std::string min_text;
  std::string max_text;

  static ValueRange OnlyNulls() { return {.is_known = true, .has_nulls = true}; }

  bool is_text() const { return type == ValueType::kText || type == ValueType::kModelTime; }
  bool is_one_value() const { return is_known && (!has_values || (!has_nulls && min == max && min_text == max_text)); }

  // To cover `other` too.
  void Widen(const ValueRange& other);
};

// Of decoded values, from `count` stored elements.
ValueRange RangeOfElements(const Encoding& encoding, const uint8_t* stored, uint64_t count);
// From what a file records of its stored elements.
ValueRange RangeOfStored(const Encoding& encoding, const StoredRange& stored);
ValueRange RangeOfAttribute(const Attribute* attribute);

// The ranges of one column of one file.
struct ColumnRanges {
  ValueRange whole;
  std::vector<ValueRange> chunks;  // In C order of the chunks, some perhaps unknown. Empty if they are not kept.

  std::string Encode() const;
  // `record` may be empty.
  static ColumnRanges Decode(std::string_view record);
  static ValueRange DecodeWhole(std::string_view record);

  // Sets `whole` from the chunks.
  void CombineChunks();
};

// How many chunks the field has along each axis, if it is large enough to keep a range for each. Otherwise empty.
Shape RangedChunks(const Field& field);

// Reads all of the field.
ColumnRanges ReadRanges(const Field& field, ReadContext& context, const std::function<void()>& check_cancelled);

}  // namespace beacon
