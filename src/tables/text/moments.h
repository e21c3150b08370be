#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Dates and times as people write them.
namespace beacon {

inline constexpr int64_t kMicrosecondsADay = 86'400'000'000;

// Without one, only dates such as 01/01/2024 parse, which are the same either way.
enum class DateOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst };

struct MomentStyle {
  DateOrder order = DateOrder::kUnknown;
  bool may_be_cut_short = false;  // As ISO 8601 allows: 2024-02 stands for the start of that month.
};

struct Moment {
  int64_t microseconds = 0;  // Since 1970 in UTC; without a date, since midnight.
  bool has_date = false;
  bool has_clock = false;
  bool has_zone = false;
  char ordered_by = 0;  // The separator of a date that needed MomentStyle::order.
};

// 2024-02-01, 2024/2/1, 01.02.2024, 2/1/2024, 1 Feb 2024 or February 1, 2024; a time of day; or both.
std::optional<Moment> ParseMoment(std::string_view text, MomentStyle style);

}  // namespace beacon
