#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cf/encoding.h"

// Physical units, by UDUNITS. Its database is read at the first call that needs it. Thread-safe.
namespace beacon {

enum class UnitRelation : uint8_t {
  kSame,  // Two spellings of one unit; or one of them is a pure number, which files spell too loosely to compare.
  kDifferent,
  kUnknown,
};

UnitRelation CompareUnits(std::string_view a, std::string_view b);

// The factor and offset that turn a value in `from` into one in `to`, if there are such.
std::optional<Packing> UnitConversion(std::string_view from, std::string_view to);

}  // namespace beacon
