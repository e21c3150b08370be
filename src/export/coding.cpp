#include "export/coding.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstring>
#include <format>

namespace beacon {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string CalendarName(const ExportColumn& column) {
  const auto given = column.attributes.find("calendar");
  return given != column.attributes.end() && ParseCalendar(given->second) ? given->second : "proleptic_gregorian";
}

// The signed type that holds a bit more than `type` does.
ElementType Wider(ElementType type) {
  return type == ElementType::kBool ? ElementType::kInt8 : static_cast<ElementType>((static_cast<int>(type) | 1) + 1);
}

template <typename Stored, typename Value>
void Scatter(const ColumnValues& values, size_t rows, const uint32_t* offsets, Stored fill, Stored* cells,
             Value value_of) {
  for (size_t row = 0; row < rows; ++row) {
    cells[offsets != nullptr ? offsets[row] : row] =
        !values.is_null.empty() && values.is_null[row] != 0 ? fill : value_of(row);
  }
}

}  // namespace

CalendarTicks::CalendarTicks(const ExportColumn& column)
    : column_(column), calendar_(ParseCalendar(CalendarName(column)).value()) {}

int64_t CalendarTicks::DayOf(const DateLabel& date) const {
  if (!DateExists(calendar_, date)) {
    throw Error("'{}' has the date {}-{:02}-{:02}, which its calendar, {}, lacks", column_.name, date.year, date.month,
                date.day, CalendarName(column_));
  }
  return DayNumber(calendar_, date);
}

int64_t CalendarTicks::OfInstant(int64_t ticks) const {
  if (calendar_ == Calendar::kJulian) return ticks - (DayOf({.year = 1970}) * column_.ticks_per_day);
  const int64_t day = FloorDivide(ticks, column_.ticks_per_day);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const DateLabel label{static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
                        static_cast<int>(static_cast<unsigned>(date.day()))};
  return ticks + ((DayOf(label) - day) * column_.ticks_per_day);
}

int64_t CalendarTicks::OfLabel(std::string_view text) const {
  std::string padded = "0000-00-00 00:00:00.000000";
  text.copy(padded.data(), padded.size());
  const auto field = [&](size_t start, size_t size) {
    int number = 0;
    std::from_chars(&padded[start], &padded[start + size], number);
    return number;
  };
  const int64_t seconds = (DayOf({field(0, 4), field(5, 2), field(8, 2)}) * 86'400) + (field(11, 2) * int64_t{3600}) +
                          (field(14, 2) * int64_t{60}) + field(17, 2);
  return (seconds * 1'000'000) + field(20, 6);
}

Coding::Coding(const ExportColumn& column, const ColumnSummary& summary, uint64_t cells, bool has_gaps)
    : column_(column), variable_{.type = column.type} {
  for (const auto& [name, text] : column.attributes) {
    if (name != "calendar" && (name != "units" || column.ticks_per_day == 0))
      variable_.attributes.push_back({.name = name, .texts = {text}});
  }
  if (column.type == ElementType::kText) {
    // A string of its own costs netCDF-4 some 40 bytes more than its characters.
    const uint64_t width = std::max<uint64_t>(summary.longest_text, 1);
    if (width <= (2 * summary.text_bytes / std::max<uint64_t>(cells, 1)) + 40) variable_.text_width = width;
    return;
  }
  if (column.ticks_per_day != 0) ChooseTimeUnit(summary);
  ChooseFill(summary, summary.has_nulls || has_gaps);
}

void Coding::ChooseTimeUnit(const ColumnSummary& summary) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, int64_t>>({{"days", 1},
                                                                               {"hours", 24},
                                                                               {"seconds", 86'400},
                                                                               {"milliseconds", 86'400'000},
                                                                               {"microseconds", 86'400'000'000},
                                                                               {"nanoseconds", 86'400'000'000'000}});
  for (const auto& [name, per_day] : kUnits) {
    ticks_per_unit_ = column_.ticks_per_day / per_day;
    if (summary.common_ticks % ticks_per_unit_ != 0) continue;
    variable_.attributes.push_back({.name = "units", .texts = {std::format("{} since 1970-01-01 00:00:00", name)}});
    variable_.attributes.push_back({.name = "calendar", .texts = {CalendarName(column_)}});
    return;
  }
}

// Integers get a fill value only if they need one, as xarray makes floats of them then. Where the values span their
// whole type, the type is widened.
void Coding::ChooseFill(const ColumnSummary& summary, bool has_nulls) {
  if (column_.type == ElementType::kFloat32) variable_.fill = BytesOf(std::numeric_limits<float>::quiet_NaN());
  if (column_.type == ElementType::kFloat64) variable_.fill = BytesOf(std::numeric_limits<double>::quiet_NaN());
  if (!variable_.fill.empty() || (column_.type == ElementType::kBool && !has_nulls)) return;
  if (column_.type == ElementType::kBool) variable_.type = ElementType::kInt8;
  const bool is_found = VisitNumber(variable_.type, [&]<typename T>(T) {
    const auto is_free = [&](T value) { return value < summary.min || value > summary.max; };
    T usual{};
    std::memcpy(&usual, DefaultFill(variable_.type).data(), sizeof(T));
    if (!has_nulls && (is_free(usual) || sizeof(T) == 1)) return true;
    for (const T value : {usual, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()}) {
      if (variable_.fill.empty() && is_free(value)) variable_.fill = BytesOf(value);
    }
    return !variable_.fill.empty();
  });
  if (is_found || (!has_nulls && ElementSize(column_.type) == sizeof(int64_t))) return;
  if (ElementSize(column_.type) == sizeof(int64_t))
    throw Error("'{}' spans all 64-bit integers, which leaves none to stand for NULL", column_.name);
  variable_.type = Wider(column_.type);
  variable_.fill = DefaultFill(variable_.type);
}

void Coding::Fill(MutableBytes cells) const {
  if (column_.type == ElementType::kText) {
    std::uninitialized_fill_n(reinterpret_cast<std::string_view*>(cells.data()),
                              cells.size() / sizeof(std::string_view), "");
    return;
  }
  VisitNumber(variable_.type, [&]<typename T>(T) {
    std::fill_n(reinterpret_cast<T*>(cells.data()), cells.size() / sizeof(T), variable_.FillAttribute().Number<T>(0));
  });
}

void Coding::Store(const ColumnValues& values, size_t rows, const uint32_t* offsets, uint8_t* cells) const {
  if (column_.type == ElementType::kText) {
    Scatter(values, rows, offsets, std::string_view(""), reinterpret_cast<std::string_view*>(cells),
            [&](size_t row) { return values.Text(row); });
    return;
  }
  const bool is_as_given = ElementSize(variable_.type) == ElementSize(column_.type) && ticks_per_unit_ == 1;
  if (is_as_given && offsets == nullptr && values.is_null.empty()) {
    std::memcpy(cells, values.elements.data(), rows * ElementSize(column_.type));
    return;
  }
  VisitNumber(variable_.type, [&]<typename T>(T) {
    const T fill = variable_.fill.empty() ? T{} : variable_.FillAttribute().Number<T>(0);
    auto* out = reinterpret_cast<T*>(cells);
    if (is_as_given) {
      Scatter(values, rows, offsets, fill, out, [given = values.elements.as<T>()](size_t row) { return given[row]; });
    } else if (ticks_per_unit_ != 1) {
      // Runs of one time are common, and dividing is slow.
      Scatter(values, rows, offsets, fill, out, [&, ticks = int64_t{0}, units = T{}](size_t row) mutable {
        const int64_t given = values.elements.as<int64_t>()[row];
        if (std::exchange(ticks, given) != given)
          units = static_cast<T>(given / ticks_per_unit_);  // NOLINT(bugprone-integer-division)
        return units;
      });
    } else {
      Scatter(values, rows, offsets, fill, out, [&](size_t row) {
        return static_cast<T>(VisitNumber(column_.type, [&]<typename Given>(Given) {
          return static_cast<double>(values.elements.as<Given>()[row]);
        }));
      });
    }
  });
}

}  // namespace beacon
