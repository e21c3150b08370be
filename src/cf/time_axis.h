#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cf/calendar.h"
#include "cf/column_type.h"
#include "cf/time_units.h"

namespace beacon {

// Turns the numbers of a time variable into ticks (microseconds, or nanoseconds for kTimestampNs) since 1970.
class TimeAxis {
 public:
  // Throws the reason if the calendar is unknown or does not have the origin.
  TimeAxis(const TimeUnits& units, std::string_view calendar_name);

  ValueType type() const { return type_; }

  // The same axis, but for noleap its ticks skip no 29 February, so their differences are durations.
  TimeAxis InOwnDays() const;

  // Microseconds since 1970 of a date and a time of day, as the values of this axis count them.
  double MicrosecondsAt(std::string_view text) const;

  // These throw if the time is outside the range of the type.
  int64_t Ticks(int64_t value) const;
  int64_t Ticks(double value) const;

  // The text of a kModelTime.
  std::string ModelText(int64_t ticks) const;

 private:
  using Wide = __int128;

  int64_t FromParts(int64_t whole, double fraction) const;
  Wide MonthsLater(int64_t months) const;
  Wide TicksAt(const DateLabel& date) const;

  Calendar calendar_;
  ValueType type_ = ValueType::kTimestamp;
  bool keeps_labels_ = true;
  DateLabel origin_date_;
  int64_t ticks_per_day_;
  int64_t origin_clock_;
  Wide origin_;
  int64_t unit_months_;
  long double unit_ticks_;
  int64_t whole_unit_ticks_ = 0;  // The same, or 0 if it is not a whole number.
};

}  // namespace beacon
