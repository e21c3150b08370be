#include "tables/text/numbers.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

namespace beacon {
namespace {

bool IsDigit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

// Nearly every number: a sign, and up to 18 digits with at most one mark among them.
struct Plain {
  uint64_t digits = 0;
  bool is_negative = false;
  bool starts_with_zero = false;
  char mark = 0;
  uint8_t before = 0;
  uint8_t after = 0;
};

[[gnu::always_inline]] inline bool ReadPlain(std::string_view text, Plain& plain) {
  constexpr size_t kMostDigits = 18;
  const char* at = text.data();
  const char* end = at + text.size();
  plain.is_negative = at < end && *at == '-';
  at += plain.is_negative ? 1 : 0;
  if (at == end || std::cmp_greater(end - at, kMostDigits)) return false;
  plain.starts_with_zero = *at == '0';
  const auto read_digits = [&] {
    const char* start = at;
    for (; at < end && IsDigit(*at); ++at) plain.digits = (plain.digits * 10) + (*at - '0');
    return static_cast<uint8_t>(at - start);
  };
  plain.before = read_digits();
  if (at == end) return true;
  plain.mark = *at++;
  plain.after = read_digits();
  return at == end && (plain.mark == '.' || plain.mark == ',') && plain.before + plain.after > 0;
}

template <typename T>
[[gnu::always_inline]] inline bool ParsePlain(std::string_view text, char decimal_mark, T& out) {
  static constexpr std::array kPowers{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                      1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17};
  Plain plain;
  if (!ReadPlain(text, plain)) return false;
  const auto digits = static_cast<int64_t>(plain.digits);
  if constexpr (std::is_integral_v<T>) {
    out = plain.is_negative ? -digits : digits;
    return plain.mark == 0;
  } else {
    // Both operands are exact, so the quotient is rounded correctly.
    out = static_cast<T>(
        std::copysign(static_cast<double>(digits) / kPowers[plain.after], -static_cast<int>(plain.is_negative)));
    return (plain.mark == 0 || plain.mark == decimal_mark) && plain.digits < (uint64_t{1} << 53);
  }
}

size_t GroupMarkSize(std::string_view text, char decimal_mark) {
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  for (const std::string_view mark :
       std::to_array<std::string_view>({other_mark, " ", "'", "\u00A0", "\u202F", "\u2019"})) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

// Any other number, rewritten for from_chars.
struct Respelled {
  std::string text;
  NumberReading reading;
  double value = 0;

  Respelled(std::string_view rest, char decimal_mark) {
    for (const std::string_view sign : {"-", "+", "\u2212"}) {
      if (!rest.starts_with(sign)) continue;
      rest.remove_prefix(sign.size());
      if (sign != "+") text = "-";
      break;
    }
    const size_t first_digit = text.size();
    const auto take_digits = [&] {
      const size_t count = std::min(rest.find_first_not_of("0123456789"), rest.size());
      text += rest.substr(0, count);
      rest.remove_prefix(count);
      return count;
    };
    const size_t leading = take_digits();
    while (const size_t mark = leading > 0 ? GroupMarkSize(rest, decimal_mark) : 0) {
      rest.remove_prefix(mark);
      if (leading > 3 || text[first_digit] == '0' || take_digits() != 3) return;
      reading.has_groups = true;
    }
    reading.is_fraction = !rest.empty();
    if (rest.starts_with(decimal_mark)) {
      text += '.';
      rest.remove_prefix(1);
    }
    if (rest.starts_with('-') || rest.find_first_of(".(") != std::string_view::npos) return;
    text += rest;
    reading.is_number = Parse(value);
    int64_t integer = 0;
    reading.is_code = !reading.is_fraction && ((leading > 1 && text[first_digit] == '0') || !Parse(integer));
  }

  template <typename T>
  bool Parse(T& number) const {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }

  bool Fits(NumberStyle style) const { return reading.is_number && (style.has_groups || !reading.has_groups); }
};

}  // namespace

std::optional<int64_t> ParseInteger(std::string_view text, NumberStyle style) {
  if (int64_t plain = 0; ParsePlain(text, style.decimal_mark, plain)) return plain;
  Respelled number(text, style.decimal_mark);
  // 12.0 is an integer too.
  if (const size_t last = number.text.find_last_not_of('0'); last != std::string::npos && number.text[last] == '.')
    number.text.resize(last);
  int64_t integer = 0;
  return number.Fits(style) && number.Parse(integer) ? std::optional(integer) : std::nullopt;
}

std::optional<double> ParseNumber(std::string_view text, NumberStyle style) {
  if (double plain = 0; ParsePlain(text, style.decimal_mark, plain)) return plain;
  double value = 0;
  if (style.decimal_mark == '.' && !text.ends_with(')')) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc() && end == text.end()) return value;
  }
  const Respelled number(text, style.decimal_mark);
  return number.Fits(style) ? std::optional(number.value) : std::nullopt;
}

NumberReadings ReadingsOf(std::string_view text) {
  if (Plain plain; ReadPlain(text, plain)) {
    const NumberReading whole{.is_number = true, .is_code = plain.starts_with_zero && plain.before > 1};
    if (plain.mark == 0) return {whole, whole};
    const NumberReading fraction{.is_number = true, .is_fraction = true};
    const bool may_be_groups = plain.after == 3 && plain.before >= 1 && plain.before <= 3 && !plain.starts_with_zero;
    const NumberReading groups{.is_number = may_be_groups, .has_groups = true};
    return plain.mark == '.' ? NumberReadings{fraction, groups, true, false}
                             : NumberReadings{groups, fraction, false, true};
  }
  NumberReadings readings{.has_point = text.find('.') != std::string_view::npos,
                          .has_comma = text.find(',') != std::string_view::npos};
  // A float with all its digits, or with an exponent: no groups are that long.
  if (readings.has_point && text.size() > 8 && ParseNumber(text, {})) {
    readings.with_point = {.is_number = true, .is_fraction = true};
    return readings;
  }
  readings.with_point = Respelled(text, '.').reading;
  readings.with_comma = Respelled(text, ',').reading;
  return readings;
}

template <typename T>
size_t ParsePlainCells(std::span<const std::string_view> cells, char decimal_mark, T* out) {
  size_t row = 0;
  while (row < cells.size() && ParsePlain(cells[row], decimal_mark, out[row])) ++row;
  return row;
}

template size_t ParsePlainCells(std::span<const std::string_view>, char, int64_t*);
template size_t ParsePlainCells(std::span<const std::string_view>, char, float*);
template size_t ParsePlainCells(std::span<const std::string_view>, char, double*);

}  // namespace beacon
