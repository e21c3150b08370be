#include "cf/calendar.h"

#include <array>
#include <tuple>

#include "common/text.h"

namespace beacon {
namespace {

constexpr int64_t kEpochYear = 1970;
constexpr std::array<int, 13> kDaysBeforeMonth{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};

// The standard calendar goes from 4 October 1582 (Julian) to 15 October (Gregorian).
Calendar RulesAt(Calendar calendar, const DateLabel& date) {
  if (calendar != Calendar::kStandard) return calendar;
  const bool is_reformed = std::tuple(date.year, date.month, date.day) >= std::tuple(1582, 10, 15);
  return is_reformed ? Calendar::kProlepticGregorian : Calendar::kJulian;
}

bool IsLeapYear(Calendar rules, int64_t year) {
  if (rules == Calendar::kJulian) return year % 4 == 0;
  if (rules == Calendar::kProlepticGregorian) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return rules == Calendar::kAllLeap;
}

// `month` may be 13, for the length of the year.
int DaysBeforeMonth(Calendar rules, int64_t year, int month) {
  if (rules == Calendar::k360Day) return 30 * (month - 1);
  return kDaysBeforeMonth.at(month - 1) + (month > 2 && IsLeapYear(rules, year) ? 1 : 0);
}

int64_t DayNumberOfYear(Calendar rules, int64_t year) {
  const int64_t past = year - 1;
  const int64_t julian_days = (365 * past) + FloorDivide(past, 4);
  constexpr int64_t kJulianYear1 = -719'164;
  constexpr int64_t kGregorianYear1 = -719'162;
  if (rules == Calendar::kJulian) return kJulianYear1 + julian_days;
  if (rules == Calendar::kProlepticGregorian) {
    return kGregorianYear1 + julian_days - FloorDivide(past, 100) + FloorDivide(past, 400);
  }
  return (year - kEpochYear) * DaysBeforeMonth(rules, year, 13);
}

}  // namespace

std::optional<Calendar> ParseCalendar(std::string_view name) {
  std::string key;
  for (const std::string_view word : Split(name, " \t_-")) key += AsciiLower(word);
  if (key.empty() || key == "standard" || key == "gregorian") return Calendar::kStandard;
  if (key == "prolepticgregorian") return Calendar::kProlepticGregorian;
  if (key == "julian") return Calendar::kJulian;
  if (key.ends_with("days")) key.pop_back();
  if (key == "noleap" || key == "365day" || key == "365") return Calendar::kNoLeap;
  if (key == "allleap" || key == "366day" || key == "366") return Calendar::kAllLeap;
  if (key == "360day" || key == "360") return Calendar::k360Day;
  return std::nullopt;
}

int DaysInMonth(Calendar calendar, int64_t year, int month) {
  const Calendar rules = RulesAt(calendar, {.year = year, .month = month});
  return DaysBeforeMonth(rules, year, month + 1) - DaysBeforeMonth(rules, year, month);
}

bool DateExists(Calendar calendar, const DateLabel& date) {
  if (date.month < 1 || date.month > 12 || date.day < 1) return false;
  const bool is_skipped = date.year == 1582 && date.month == 10 && date.day > 4 && date.day < 15;
  return date.day <= DaysInMonth(calendar, date.year, date.month) && (calendar != Calendar::kStandard || !is_skipped);
}

int64_t DayNumber(Calendar calendar, const DateLabel& date) {
  const Calendar rules = RulesAt(calendar, date);
  return DayNumberOfYear(rules, date.year) + DaysBeforeMonth(rules, date.year, date.month) + date.day - 1;
}

DateLabel DateOfModelDay(Calendar calendar, int64_t day_number) {
  DateLabel date{.year = kEpochYear + FloorDivide(day_number, DaysBeforeMonth(calendar, kEpochYear, 13))};
  const auto day_of_year = static_cast<int>(day_number - DayNumberOfYear(calendar, date.year));
  while (DaysBeforeMonth(calendar, date.year, date.month + 1) <= day_of_year) ++date.month;
  date.day = day_of_year - DaysBeforeMonth(calendar, date.year, date.month) + 1;
  return date;
}

}  // namespace beacon
