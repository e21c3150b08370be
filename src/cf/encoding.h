#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "cf/column_type.h"
#include "cf/time_axis.h"

namespace beacon {

struct DecodeOptions {
  bool decode = true;
  bool valid_range = false;
};

struct Packing {
  double scale = 1;
  double offset = 0;
};

// One end of the valid values. A long double holds every stored type exactly.
struct ValidBound {
  long double value = 0;
  Packing unpacking;  // Of a stored element, before it is compared.
};

// How the stored elements of one variable become values.
struct Encoding {
  ElementType stored = ElementType::kFloat64;  // With _Unsigned applied.
  size_t element_size = 0;                     // For kChar, the width of the string.
  ValueType type = ValueType::kFloat64;

  std::vector<std::string> missing;  // Each as the bytes of one element, or as text.
  bool nan_is_missing = false;
  std::optional<ValidBound> valid_min;
  std::optional<ValidBound> valid_max;
  std::optional<Packing> packing;
  std::optional<TimeAxis> time;

  std::string notice;   // What the user should know about these values, if anything.
  std::string problem;  // Why they cannot be decoded, if so.

  // Makes the values `value * linear.scale + linear.offset`, in the same step as the unpacking.
  void Convert(Packing linear);

  // Elements that mean just what they hold.
  static Encoding Plain(ElementType type);
};

// Reads a variable's attributes. `bounded` is the variable whose cell bounds it holds, or null.
Encoding EncodingOf(const Dataset& dataset, const Variable& variable, const Variable* bounded, DecodeOptions options);

// The one text value of an attribute without its padding, or "".
std::string_view TextAttribute(const Variable& variable, std::string_view name);

}  // namespace beacon
