#include "cf/column_type.h"

#include <array>
#include <format>
#include <string_view>

namespace beacon {

std::string ArrowTypeName(ColumnType type) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Int8", "UInt8", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64", "Float32", "Float64", "Boolean",
       "Utf8", "Decimal128(38, 0)", "Timestamp(µs)", "Timestamp(ns)", "Utf8"});
  const std::string_view name = kNames.at(static_cast<size_t>(type.value));
  return type.is_list ? std::format("List({})", name) : std::string(name);
}

}  // namespace beacon
