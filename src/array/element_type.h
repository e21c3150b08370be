#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "common/error.h"

namespace beacon {

// What one element is once a format has decoded it. Numbers are in the machine's byte order.
enum class ElementType : uint8_t {
  kInt8,
  kUInt8,
  kInt16,
  kUInt16,
  kInt32,
  kUInt32,
  kInt64,
  kUInt64,
  kFloat32,  // Also what float16 is widened to.
  kFloat64,
  kBool,  // One byte, 0 or 1.
  kChar,  // One byte of netCDF text; cf/ decides whether an axis of them is a string.
  kText,  // A std::string_view without padding; see Block for who owns the characters.
};

constexpr bool IsNumeric(ElementType type) { return type <= ElementType::kFloat64; }
constexpr bool IsInteger(ElementType type) { return type <= ElementType::kUInt64; }

// Calls `visit(T{})` with the C++ type of a numeric or boolean element.
template <typename Visitor>
constexpr decltype(auto) VisitNumber(ElementType type, Visitor&& visit) {
  switch (type) {
    case ElementType::kInt8:
      return visit(int8_t{});
    case ElementType::kBool:
    case ElementType::kUInt8:
      return visit(uint8_t{});
    case ElementType::kInt16:
      return visit(int16_t{});
    case ElementType::kUInt16:
      return visit(uint16_t{});
    case ElementType::kInt32:
      return visit(int32_t{});
    case ElementType::kUInt32:
      return visit(uint32_t{});
    case ElementType::kInt64:
      return visit(int64_t{});
    case ElementType::kUInt64:
      return visit(uint64_t{});
    case ElementType::kFloat32:
      return visit(float{});
    case ElementType::kFloat64:
      return visit(double{});
    default:
      throw Error("found text where a number is needed");
  }
}

// Whether converting `number` to T changes it by no more than a float's rounding.
template <typename T>
bool Fits(long double number) {
  if constexpr (std::is_floating_point_v<T>) {
    return !std::isinf(static_cast<T>(number)) || std::isinf(number);
  } else {
    return number >= std::numeric_limits<T>::min() && number <= std::numeric_limits<T>::max() &&
           number == std::floor(number);
  }
}

constexpr size_t ElementSize(ElementType type) {
  if (type == ElementType::kChar) return 1;
  if (type == ElementType::kText) return sizeof(std::string_view);
  return VisitNumber(type, [](auto zero) { return sizeof(zero); });
}

}  // namespace beacon
