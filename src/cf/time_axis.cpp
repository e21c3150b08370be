#include "cf/time_axis.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"

namespace beacon {
namespace {

constexpr int64_t kNsPerDay = 86'400'000'000'000;
// Just inside what an int64 holds, and what DuckDB's timestamps do.
constexpr int64_t kMaxTicks = 9'223'200'000'000'000'000;

Calendar KnownCalendar(std::string_view name) {
  const std::optional<Calendar> calendar = ParseCalendar(name);
  if (!calendar) throw Error("the calendar '{}' is not supported", name);
  return *calendar;
}

template <typename Number>
[[noreturn]] void ThrowOutOfRange(Number value) {
  throw Error("{} is outside the range of a timestamp; pass decode => false for the stored numbers", value);
}

}  // namespace

TimeAxis::TimeAxis(const TimeUnits& units, std::string_view calendar_name)
    : calendar_(KnownCalendar(calendar_name)), origin_date_(units.origin_date), unit_months_(units.months) {
  if (calendar_ == Calendar::kStandard || calendar_ == Calendar::kJulian) {
    if (origin_date_.year == 0) throw Error("the calendar has no year 0");
    if (origin_date_.year < 0) ++origin_date_.year;
  }
  if (!DateExists(calendar_, origin_date_)) throw Error("the calendar does not have the date of the origin");

  if (calendar_ == Calendar::kAllLeap || calendar_ == Calendar::k360Day) {
    type_ = ValueType::kModelTime;
  } else if (units.months == 0 && units.nanoseconds < 1'000) {
    type_ = ValueType::kTimestampNs;
  }
  const int64_t tick_ns = type_ == ValueType::kTimestampNs ? 1 : 1'000;
  ticks_per_day_ = kNsPerDay / tick_ns;
  origin_clock_ = FloorDivide(units.origin_ns + (tick_ns / 2), tick_ns);
  origin_ = TicksAt(origin_date_);
  unit_ticks_ = units.nanoseconds / static_cast<long double>(tick_ns);
  if (unit_ticks_ == std::floor(unit_ticks_) && unit_ticks_ < kMaxTicks) {
    whole_unit_ticks_ = static_cast<int64_t>(unit_ticks_);
  }
}

TimeAxis TimeAxis::InOwnDays() const {
  TimeAxis own = *this;
  own.keeps_labels_ = false;
  return own;
}

double TimeAxis::MicrosecondsAt(std::string_view text) const {
  const Calendar calendar = type_ == ValueType::kModelTime ? calendar_ : Calendar::kProlepticGregorian;
  std::optional<TimeUnits> moment;
  try {
    moment = ParseTimeUnits(std::format("days since {}", text));
  } catch (const Error&) {
    moment.reset();
  }
  if (!moment || !DateExists(calendar, moment->origin_date)) throw Error("'{}' is not a date of its calendar", text);
  return static_cast<double>((Wide{DayNumber(calendar, moment->origin_date)} * kNsPerDay) + moment->origin_ns) / 1000;
}

int64_t TimeAxis::Ticks(int64_t value) const { return FromParts(value, 0); }

int64_t TimeAxis::Ticks(double value) const {
  if (!(std::abs(value) < static_cast<double>(kMaxTicks))) ThrowOutOfRange(value);
  auto whole = static_cast<int64_t>(value);
  if (static_cast<double>(whole) > value) --whole;
  return FromParts(whole, value - static_cast<double>(whole));
}

// The whole units are counted exactly; only the fraction is rounded.
int64_t TimeAxis::FromParts(int64_t whole, double fraction) const {
  const auto checked = [&](Wide ticks) {
    if (ticks > kMaxTicks || ticks < -kMaxTicks) ThrowOutOfRange(whole);
    return static_cast<int64_t>(ticks);
  };
  const auto part_of = [&](int64_t ticks) {
    return static_cast<int64_t>(std::llround(fraction * static_cast<double>(ticks)));
  };
  Wide ticks = origin_;
  if (whole_unit_ticks_ != 0) {
    ticks += (Wide{whole} * whole_unit_ticks_) + part_of(whole_unit_ticks_);
  } else if (unit_months_ != 0) {
    constexpr int64_t kMaxMonths = 12'000'000;
    if (whole > kMaxMonths || whole < -kMaxMonths) ThrowOutOfRange(whole);
    ticks = MonthsLater(whole * unit_months_);
    if (fraction != 0) ticks += part_of(checked(MonthsLater((whole + 1) * unit_months_) - ticks));
  } else {
    const long double elapsed = std::round((static_cast<long double>(whole) + fraction) * unit_ticks_);
    if (std::abs(elapsed) > 1e30L) ThrowOutOfRange(whole);
    ticks += static_cast<Wide>(elapsed);
  }
  if (calendar_ != Calendar::kNoLeap || !keeps_labels_) return checked(ticks);
  const int64_t day = FloorDivide(checked(ticks), ticks_per_day_);
  const int64_t same_label = DayNumber(Calendar::kProlepticGregorian, DateOfModelDay(calendar_, day));
  return checked(ticks + (Wide{same_label - day} * ticks_per_day_));
}

TimeAxis::Wide TimeAxis::MonthsLater(int64_t months) const {
  const int64_t month_number = (origin_date_.year * 12) + origin_date_.month - 1 + months;
  DateLabel date{.year = FloorDivide(month_number, 12)};
  date.month = static_cast<int>(month_number - (date.year * 12)) + 1;
  date.day = std::min(origin_date_.day, DaysInMonth(calendar_, date.year, date.month));
  return TicksAt(date);
}

TimeAxis::Wide TimeAxis::TicksAt(const DateLabel& date) const {
  return (Wide{DayNumber(calendar_, date)} * ticks_per_day_) + origin_clock_;
}

std::string TimeAxis::ModelText(int64_t ticks) const {
  const int64_t day = FloorDivide(ticks, ticks_per_day_);
  DateLabel label = DateOfModelDay(calendar_, day);
  label.microsecond = ticks - (day * ticks_per_day_);
  return FormatModelTime(label);
}

}  // namespace beacon
