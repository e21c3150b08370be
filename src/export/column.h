#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "array/element_type.h"
#include "common/buffer.h"

namespace beacon {

// What a column of a result means, as far as the files that it came from tell.
struct ColumnMeaning {
  static constexpr std::array kCarriedAttributes{"units", "standard_name", "long_name", "calendar", "positive", "axis"};

  std::map<std::string, std::string> attributes;  // Such as units, standard_name and calendar.
  bool is_attribute = false;                      // The column is itself an attribute, as "sst.units" is.

  void KeepWhatIsAlsoIn(const ColumnMeaning& other);
  bool operator==(const ColumnMeaning&) const = default;
};

struct ExportColumn : ColumnMeaning {
  std::string name;
  ElementType type = ElementType::kText;
  int64_t ticks_per_day = 0;    // For a time, whose values count ticks since 1970-01-01 in its calendar.
  bool is_number_list = false;  // Text such as [1, 2].
};

struct TextSpan {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Some rows of one column.
struct ColumnValues {
  Buffer elements;  // A TextSpan for text. Zeros where the value is NULL.
  std::string characters;
  std::vector<uint8_t> is_null;  // Empty if none is.

  // Rows must be set in order. One that repeats the row before shares its characters.
  void SetText(size_t row, std::string_view text);
  std::string_view Text(size_t row) const;
};

inline size_t ValueSize(ElementType type) { return type == ElementType::kText ? sizeof(TextSpan) : ElementSize(type); }

// What decides how a column is best stored.
struct ColumnSummary {
  bool has_nulls = false;
  long double min = std::numeric_limits<long double>::max();  // Of integers.
  long double max = std::numeric_limits<long double>::lowest();
  uint64_t longest_text = 0;
  uint64_t text_bytes = 0;
  int64_t common_ticks = 0;  // The greatest common divisor of a day and all times.

  static ColumnSummary Of(const ExportColumn& column, const ColumnValues& values, size_t rows);
  void Add(const ColumnSummary& other);
};

}  // namespace beacon
