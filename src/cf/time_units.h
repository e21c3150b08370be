#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cf/model_label.h"

namespace beacon {

// "<unit> since <origin>", as UDUNITS spells it.
struct TimeUnits {
  // The unit is one of these; the other is 0.
  long double nanoseconds = 0;
  int64_t months = 0;

  DateLabel origin_date;  // As written; its year has not been made astronomical.
  int64_t origin_ns = 0;  // From midnight of that date in UTC: the clock time less the zone's offset.
};

// Empty if `units` does not claim to be a time with an origin. Throws the reason if it does, but cannot be read.
std::optional<TimeUnits> ParseTimeUnits(std::string_view units);

}  // namespace beacon
