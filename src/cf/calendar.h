#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cf/model_label.h"

// Calendars of the CF conventions, section 4.4. Years are astronomical: 0 is 1 BC.
namespace beacon {

enum class Calendar : uint8_t { kStandard, kProlepticGregorian, kJulian, kNoLeap, kAllLeap, k360Day };

std::optional<Calendar> ParseCalendar(std::string_view name);

int DaysInMonth(Calendar calendar, int64_t year, int month);

bool DateExists(Calendar calendar, const DateLabel& date);

// Days from 1970-01-01: the Gregorian one for the calendars of real days, else the calendar's own.
int64_t DayNumber(Calendar calendar, const DateLabel& date);

// The date of a day number of kNoLeap, kAllLeap or k360Day.
DateLabel DateOfModelDay(Calendar calendar, int64_t day_number);

constexpr int64_t FloorDivide(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

}  // namespace beacon
