#include "cf/time_units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "common/error.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;
constexpr int64_t kDay = 24 * kHour;

struct Unit {
  std::string_view spellings;
  int64_t nanoseconds;
  int64_t months;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"second sec s", kSecond, 0},
    {"day d", kDay, 0},
    {"hour hr h", kHour, 0},
    {"minute min", kMinute, 0},
    {"millisecond millisec msec ms", 1'000'000, 0},
    {"microsecond microsec usec us µs μs", 1'000, 0},
    {"nanosecond nanosec nsec ns", 1, 0},
    {"centisecond cs", kSecond / 100, 0},
    {"decisecond", kSecond / 10, 0},
    {"kilosecond ks", 1'000 * kSecond, 0},
    {"megasecond", 1'000'000 * kSecond, 0},
    {"week", 7 * kDay, 0},
    {"fortnight", 14 * kDay, 0},
    {"common_year", 365 * kDay, 0},
    {"leap_year", 366 * kDay, 0},
    {"julian_year", (365 * kDay) + (6 * kHour), 0},
    {"gregorian_year", (365 * kDay) + (20'952 * kSecond), 0},
    {"month mon calendar_month", 0, 1},
    {"year yr calendar_year", 0, 12},
});

const Unit* FindUnit(std::string_view name) {
  const std::string lower = name == "Ms" ? "megasecond" : AsciiLower(name);
  std::string_view singular = lower;
  if (singular.size() > 2 && singular.ends_with('s')) singular.remove_suffix(1);
  for (const Unit& unit : kUnits) {
    for (const std::string_view spelling : Split(unit.spellings, " ")) {
      if (spelling == lower || spelling == singular) return &unit;
    }
  }
  return nullptr;
}

// "hours", or with a factor: "3 hours", "0.001 s".
bool ParseUnit(std::string_view text, TimeUnits& units) {
  double factor = 1;
  const char* name = std::from_chars(text.begin(), text.end(), factor, std::chars_format::general).ptr;
  if (!std::isfinite(factor)) {  // "nanoseconds" starts like NaN.
    factor = 1;
    name = text.begin();
  }
  const std::vector<std::string_view> words = Split({name, text.end()}, " \t*");
  const Unit* unit = words.size() == 1 ? FindUnit(words[0]) : nullptr;
  if (unit == nullptr || factor <= 0 || factor > 1e9) return false;
  if (unit->months != 0) {
    units.months = unit->months * static_cast<int64_t>(factor);
    return factor == std::floor(factor);
  }
  // A decimal factor such as 0.001 is not exact in binary, but stands for a whole number of nanoseconds.
  const long double exact = static_cast<long double>(factor) * unit->nanoseconds;
  units.nanoseconds = std::abs(exact - std::round(exact)) <= exact * 1e-15L ? std::round(exact) : exact;
  return true;
}

class OriginParser {
 public:
  explicit OriginParser(std::string_view text) : rest_(text) {}

  bool Parse(TimeUnits& units) {
    if (!ParseDate(units.origin_date)) return false;
    const bool has_separator = Take("t") || Take("_");
    SkipSpace();
    if (AtDigit()) {
      if (!ParseClock(units.origin_ns) || units.origin_ns > kDay) return false;
    } else if (has_separator) {
      return false;
    }
    SkipUtc();
    if (!rest_.empty()) {
      const bool is_west = Take("-");
      if (!is_west) Take("+");
      int64_t offset = 0;
      if (!ParseClock(offset) || offset >= kDay) return false;
      units.origin_ns += is_west ? offset : -offset;
      SkipUtc();
    }
    return rest_.empty();
  }

 private:
  static int Number(std::string_view digits) {
    int number = 0;
    for (const char digit : digits) number = (number * 10) + (digit - '0');
    return number;
  }

  bool AtDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool Take(std::string_view text) {
    const bool found = rest_.starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }

  std::string_view TakeDigits() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    return digits;
  }

  // One or two digits after `separator`; `number` stays as it is if the separator is not there.
  bool TakeField(std::string_view separator, int& number) {
    if (!Take(separator)) return true;
    SkipSpace();  // Fortran pads with blanks: "1970- 1- 1".
    const std::string_view digits = TakeDigits();
    if (digits.empty() || digits.size() > 2) return false;
    number = Number(digits);
    return true;
  }

  void SkipSpace() { rest_ = Trim(rest_); }

  void SkipUtc() {
    SkipSpace();
    while (Take("z") || Take("utc") || Take("(utc)") || Take("gmt") || Take("ut")) SkipSpace();
  }

  bool ParseDate(DateLabel& date) {
    const bool is_negative = Take("-");
    if (!is_negative) Take("+");
    std::string_view year = TakeDigits();
    if (year.empty() || year.size() > 8) return false;
    if (year.size() > 4 && !rest_.starts_with('-')) {  // Packed: 19700101 or 197001.
      if (year.size() % 2 != 0) return false;
      date.month = Number(year.substr(4, 2));
      if (year.size() == 8) date.day = Number(year.substr(6));
      year = year.substr(0, 4);
    } else {
      // With slashes, only a leading year of four digits leaves no doubt about the order.
      const std::string_view separator = year.size() == 4 && rest_.starts_with('/') ? "/" : "-";
      if (!TakeField(separator, date.month) || !TakeField(separator, date.day)) return false;
    }
    date.year = is_negative ? -Number(year) : Number(year);
    return true;
  }

  // h[:m[:s[.f]]], or packed hhmm[ss[.f]].
  bool ParseClock(int64_t& nanoseconds) {
    std::string_view digits = TakeDigits();
    if (digits.empty() || digits.size() > 6) return false;
    int minute = 0;
    int second = 0;
    bool has_seconds = digits.size() > 4;
    if (digits.size() > 2) {
      if (has_seconds) second = Number(digits.substr(digits.size() - 2));
      digits.remove_suffix(has_seconds ? 2 : 0);
      minute = Number(digits.substr(digits.size() - 2));
      digits.remove_suffix(2);
    } else {
      if (!TakeField(":", minute)) return false;
      has_seconds = rest_.starts_with(':');
      if (!TakeField(":", second)) return false;
    }
    nanoseconds = (Number(digits) * kHour) + (minute * kMinute) + (second * kSecond);
    if (Take(".")) {
      std::string fraction(TakeDigits());
      fraction.resize(9, '0');
      if (!has_seconds && Number(fraction) != 0) return false;
      nanoseconds += Number(fraction);
    }
    return minute < 60 && second <= 60;
  }

  std::string_view rest_;
};

}  // namespace

std::optional<TimeUnits> ParseTimeUnits(std::string_view units) {
  if (units.find("%Y") != std::string_view::npos) throw Error("they are not of the form '<unit> since <origin>'");
  const std::string lower = AsciiLower(units);
  for (const std::string_view word : {" since", " after ", " from ", " ref ", "@"}) {
    const size_t at = lower.find(word);
    if (at == std::string::npos) continue;
    TimeUnits parsed;
    const std::string_view unit = Trim(units.substr(0, at));
    if (!ParseUnit(unit, parsed)) {
      if (word != " since") return std::nullopt;  // "degrees from north", "K @ 273.15".
      throw Error("'{}' is not a known unit of time", unit);
    }
    if (!OriginParser(Trim(std::string_view(lower).substr(at + word.size()))).Parse(parsed)) {
      throw Error("'{}' is not a date in the order year-month-day, with an optional clock time and zone offset",
                  Trim(units.substr(at + word.size())));
    }
    return parsed;
  }
  return std::nullopt;
}

}  // namespace beacon
