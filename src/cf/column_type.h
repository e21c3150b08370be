#pragma once

#include <cstdint>

#include "array/element_type.h"

namespace beacon {

// What a value means once it is decoded. The first eleven are in the order of ElementType.
enum class ValueType : uint8_t {
  kInt8,
  kUInt8,
  kInt16,
  kUInt16,
  kInt32,
  kUInt32,
  kInt64,
  kUInt64,
  kFloat32,
  kFloat64,
  kBool,
  kText,
  kInt128,  // Only from merging signed with unsigned 64-bit integers.
  kTimestamp,
  kTimestampNs,
  kModelTime,
};

constexpr ValueType ValueTypeOf(ElementType type) {
  return type <= ElementType::kBool ? static_cast<ValueType>(type) : ValueType::kText;
}

struct ColumnType {
  ValueType value = ValueType::kText;
  bool is_list = false;

  bool operator==(const ColumnType&) const = default;
};

}  // namespace beacon
