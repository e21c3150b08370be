#include "tables/text/moments.h"

#include <array>
#include <chrono>

#include "common/text.h"

namespace beacon {
namespace {

constexpr int64_t kMicrosecondsASecond = 1'000'000;

class MomentParser {
 public:
  MomentParser(std::string_view text, MomentStyle style) : at_(text.begin()), end_(text.end()), style_(style) {}

  std::optional<Moment> Parse() {
    const char* start = at_;
    const Digits first = TakeDigits();
    if (first.count > 0 && Peek() == ':') {
      at_ = start;
      return Clock() && at_ == end_ ? std::optional(moment_) : std::nullopt;
    }
    if (!Date(first)) return std::nullopt;
    if (at_ == end_) return moment_;
    Take(',');
    if (!Take('T') && !Take(' ')) return std::nullopt;
    while (Take(' ')) {
    }
    return Clock() && Zone() && at_ == end_ ? std::optional(moment_) : std::nullopt;
  }

 private:
  struct Digits {
    int value = 0;
    int count = 0;

    bool is_short() const { return count == 1 || count == 2; }
  };

  char Peek() const { return at_ < end_ ? *at_ : '\0'; }
  bool IsAtDigit() const { return static_cast<unsigned char>(Peek() - '0') < 10; }
  bool IsCutShort() const { return style_.may_be_cut_short && at_ == end_; }

  bool Take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  Digits TakeDigits(int most = 5) {
    Digits digits;
    for (; digits.count < most && IsAtDigit(); ++digits.count) digits.value = (digits.value * 10) + (*at_++ - '0');
    return digits;
  }

  // In lower case.
  std::string TakeWord() {
    const char* start = at_;
    while (static_cast<unsigned char>((Peek() | 0x20) - 'a') < 26) ++at_;
    return AsciiLower({start, at_});
  }

  // 0 if there is none.
  int TakeMonthName() {
    static constexpr auto kMonths =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                         "september", "october", "november", "december"});
    const std::string word = TakeWord();
    for (size_t i = 0; i < kMonths.size() && word.size() >= 3; ++i) {
      if (kMonths[i].starts_with(word)) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  bool SetDate(Digits year, int month, int day) {
    const std::chrono::year_month_day date{std::chrono::year(year.value), std::chrono::month(month),
                                           std::chrono::day(day)};
    if (year.count != 4 || !date.ok()) return false;
    moment_.microseconds = std::chrono::sys_days(date).time_since_epoch().count() * kMicrosecondsADay;
    moment_.has_date = true;
    return true;
  }

  bool Date(Digits first) {
    if (first.count == 0) {
      const int month = TakeMonthName();
      if (month == 0 || !Take(' ')) return false;
      const Digits day = TakeDigits(2);
      Take(',');
      return Take(' ') && SetDate(TakeDigits(), month, day.value);
    }
    if (IsCutShort()) return SetDate(first, 1, 1);
    const char separator = Peek();
    if ((separator != '-' && separator != '/' && separator != '.' && separator != ' ') || !Take(separator))
      return false;
    const bool is_named = !IsAtDigit();
    const int second = is_named ? TakeMonthName() : TakeDigits(2).value;
    if (separator == '-' && IsCutShort()) return SetDate(first, second, 1);
    if ((separator == ' ' && !is_named) || !Take(separator)) return false;
    if (first.count == 4) return SetDate(first, second, TakeDigits(2).value);
    if (!first.is_short()) return false;
    if (is_named) return SetDate(TakeDigits(), second, first.value);
    moment_.ordered_by = separator;
    if (style_.order == DateOrder::kUnknown && first.value != second) return false;
    return style_.order == DateOrder::kDayFirst ? SetDate(TakeDigits(), second, first.value)
                                                : SetDate(TakeDigits(), first.value, second);
  }

  int64_t TakeFraction() {
    int64_t tenths_of_microseconds = 0;
    for (int64_t unit = kMicrosecondsASecond; IsAtDigit(); unit /= 10) tenths_of_microseconds += (*at_++ - '0') * unit;
    return (tenths_of_microseconds + 5) / 10;
  }

  bool Clock() {
    Digits hour = TakeDigits(2);
    Digits minute;
    Digits second;
    int64_t fraction = 0;
    if (hour.count == 0) return false;
    if (!IsCutShort()) {
      const int fewest_digits = style_.may_be_cut_short ? 1 : 2;
      if (!Take(':')) return false;
      minute = TakeDigits(2);
      if (minute.count < fewest_digits) return false;
      if (Take(':')) {
        second = TakeDigits(2);
        if (second.count < fewest_digits) return false;
        if (Take('.') || Take(',')) fraction = TakeFraction();
      }
    }
    if (at_ != end_ && !TwelveHours(hour.value)) return false;
    const int64_t clock =
        ((((int64_t{hour.value} * 60) + minute.value) * 60 + second.value) * kMicrosecondsASecond) + fraction;
    moment_.microseconds += clock;
    moment_.has_clock = true;
    return minute.value < 60 && second.value <= 60 && clock <= kMicrosecondsADay;
  }

  bool TwelveHours(int& hour) {
    const char* start = at_;
    Take(' ');
    const char letter = static_cast<char>(Peek() | 0x20);
    const std::string word = letter == 'a' || letter == 'p' ? TakeWord() : "";
    if (word != "am" && word != "pm") {
      at_ = start;
      return true;
    }
    const bool is_valid = hour >= 1 && hour <= 12;
    hour = (hour % 12) + (word == "pm" ? 12 : 0);
    return is_valid;
  }

  bool Zone() {
    if (at_ == end_) return true;
    moment_.has_zone = true;
    if (Take('Z')) return true;
    Take(' ');
    const bool is_ahead = Take('+');
    if (!is_ahead && !Take('-')) {
      const std::string word = TakeWord();
      return word == "utc" || word == "gmt";
    }
    const Digits hours = TakeDigits(2);
    Take(':');
    const Digits minutes = TakeDigits(2);
    moment_.microseconds +=
        ((hours.value * int64_t{60}) + minutes.value) * (is_ahead ? -60 : 60) * kMicrosecondsASecond;
    return hours.count == 2 && hours.value <= 14 && minutes.count != 1 && minutes.value < 60;
  }

  const char* at_;
  const char* end_;
  MomentStyle style_;
  Moment moment_;
};

}  // namespace

std::optional<Moment> ParseMoment(std::string_view text, MomentStyle style) {
  return MomentParser(text, style).Parse();
}

}  // namespace beacon
