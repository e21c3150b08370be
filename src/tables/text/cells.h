#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/text.h"
#include "tables/text/moments.h"
#include "tables/text/numbers.h"

namespace beacon {

enum class CellKind : uint8_t {
  kEmpty,
  kBoolean,
  kInteger,
  kNumber,
  kClock,
  kDate,
  kTimestamp,
  kZonedTimestamp,
  kText
};

// A column of a text file, and how its values are written.
struct TextColumn {
  std::string name;
  CellKind kind = CellKind::kEmpty;
  NumberStyle numbers;
  MomentStyle moments;
  // For a query that uses the column: what to tell the user, and why it has to fail.
  std::string notice;
  std::string problem;
};

inline std::string_view TrimCell(std::string_view cell) {
  return cell.empty() || (cell.front() > ' ' && cell.back() > ' ') ? cell : Trim(cell);
}

// Whether a trimmed cell is empty or a word such as NA, which is NULL in a column that is not text.
bool IsMissing(std::string_view cell);

std::optional<bool> ParseBoolean(std::string_view cell);

// The microseconds of a cell in a column of one of the kinds of time.
std::optional<int64_t> ParseTime(std::string_view cell, const TextColumn& column);

// Whether a cell can be read as a value of the column, or as NULL.
bool Fits(std::string_view cell, const TextColumn& column);

// "'x' in the column 'y' is not a number".
std::string DescribeMisfit(std::string_view cell, const TextColumn& column);

// In quotes, and cut if it is long.
std::string Excerpt(std::string_view cell);

// Gives each name that is there already a number: a, a_1.
void MakeDistinct(const std::vector<std::string*>& names);

}  // namespace beacon
