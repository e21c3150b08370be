#pragma once

#include <cstdint>
#include <string>

namespace beacon {

// A date and a time of day, in no particular calendar.
struct DateLabel {
  int64_t year = 1;
  int month = 1;
  int day = 1;
  int64_t microsecond = 0;  // Since midnight.
};

// "2000-02-30 06:00:00", with a fraction if there is one (no trailing zeros).
// Throws for a year outside 0 to 9999, where the text would not sort.
std::string FormatModelTime(const DateLabel& label);

}  // namespace beacon
