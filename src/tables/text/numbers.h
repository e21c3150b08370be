#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// Numbers as people write them. None of these functions allows blanks around the text.
namespace beacon {

struct NumberStyle {
  char decimal_mark = '.';
  bool has_groups = false;  // Of three digits, between the other mark, spaces or apostrophes.
};

std::optional<int64_t> ParseInteger(std::string_view text, NumberStyle style);
std::optional<double> ParseNumber(std::string_view text, NumberStyle style);

// Much faster: parses the cells up to the first that is not just a sign, digits and the mark. Returns how many.
template <typename T>
size_t ParsePlainCells(std::span<const std::string_view> cells, char decimal_mark, T* out);

// What some text is if its decimal mark is a given one.
struct NumberReading {
  bool is_number = false;
  bool is_fraction = false;  // Or has an exponent, or is not finite.
  bool has_groups = false;
  bool is_code = false;  // Digits that no integer would keep: 007, or too many.
};

struct NumberReadings {
  NumberReading with_point;
  NumberReading with_comma;
  bool has_point = false;
  bool has_comma = false;
};

NumberReadings ReadingsOf(std::string_view text);

}  // namespace beacon
