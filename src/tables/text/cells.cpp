#include "tables/text/cells.h"

#include <algorithm>
#include <array>
#include <format>
#include <unordered_map>

namespace beacon {

bool IsMissing(std::string_view cell) {
  static constexpr auto kWords = std::to_array<std::string_view>({"NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N"});
  return cell.empty() ||
         (cell.size() <= 4 && (cell[0] > '9' || cell[0] == '#') && std::ranges::find(kWords, cell) != kWords.end());
}

std::optional<bool> ParseBoolean(std::string_view cell) {
  const std::string lower = cell.size() <= 5 ? AsciiLower(cell) : "";
  return lower == "true" || lower == "false" ? std::optional(lower == "true") : std::nullopt;
}

std::optional<int64_t> ParseTime(std::string_view cell, const TextColumn& column) {
  const std::optional<Moment> moment = ParseMoment(cell, column.moments);
  if (!moment || moment->has_date != (column.kind != CellKind::kClock)) return std::nullopt;
  if (column.kind == CellKind::kDate && moment->microseconds % kMicrosecondsADay != 0) return std::nullopt;
  return moment->microseconds;
}

bool Fits(std::string_view cell, const TextColumn& column) {
  if (column.kind == CellKind::kText) return true;
  cell = TrimCell(cell);
  if (IsMissing(cell)) return true;
  switch (column.kind) {
    case CellKind::kBoolean:
      return ParseBoolean(cell).has_value();
    case CellKind::kInteger:
      return ParseInteger(cell, column.numbers).has_value();
    case CellKind::kNumber:
      return ParseNumber(cell, column.numbers).has_value();
    default:
      return ParseTime(cell, column).has_value();
  }
}

std::string Excerpt(std::string_view cell) {
  constexpr size_t kMostBytes = 60;
  return std::format("'{}{}'", ToValidUtf8(cell.substr(0, kMostBytes)), cell.size() > kMostBytes ? "..." : "");
}

std::string DescribeMisfit(std::string_view cell, const TextColumn& column) {
  static constexpr auto kKinds =
      std::to_array<std::string_view>({"empty", "true or false", "an integer", "a number", "a time of day", "a date",
                                       "a date and time", "a date and time", "text"});
  std::string_view style;
  if (column.kind == CellKind::kNumber)
    style = column.numbers.decimal_mark == '.' ? " with a decimal point" : " with a decimal comma";
  if (column.kind >= CellKind::kDate && column.moments.order != DateOrder::kUnknown) {
    style = column.moments.order == DateOrder::kDayFirst ? " with the day first" : " with the month first";
  }
  return std::format("{} in the column '{}' is not {}{}", Excerpt(cell), column.name,
                     kKinds.at(static_cast<size_t>(column.kind)), style);
}

void MakeDistinct(const std::vector<std::string*>& names) {
  std::unordered_map<std::string, size_t> uses;
  for (const std::string* name : names) uses.emplace(*name, 0);
  for (std::string* name : names) {
    if (name->empty() || uses[*name]++ == 0) continue;
    size_t number = uses[*name] - 1;
    while (!uses.emplace(std::format("{}_{}", *name, number), 1).second) ++number;
    *name += std::format("_{}", number);
  }
}

}  // namespace beacon
