#include "lake/field.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/common/operator/cast_operators.hpp"
#include "lake/json.h"

namespace beacon::lake {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

void Field::Nest(LogicalTypeId kind) {
  if (kind != LogicalTypeId::STRUCT) {
    type = kind == LogicalTypeId::LIST ? LogicalType::LIST(children[0].type)
                                       : LogicalType::MAP(children[0].type, children[1].type);
    return;
  }
  if (children.empty()) throw Error("'{}' is a struct without fields", name);
  duckdb::child_list_t<LogicalType> members;
  for (const Field& child : children) members.emplace_back(child.name, child.type);
  type = LogicalType::STRUCT(std::move(members));
}

Value ValueOfText(std::string_view text, const LogicalType& type) {
  if (type.id() == LogicalTypeId::BLOB) return Value::BLOB_RAW(std::string(text));
  // The usual ones are worth keeping from the general cast, as pruning asks for one a file.
  const duckdb::string_t view(text.data(), text.size());
  if (int64_t number = 0; type.id() == LogicalTypeId::BIGINT && duckdb::TryCast::Operation(view, number))
    return Value::BIGINT(number);
  if (int32_t number = 0; type.id() == LogicalTypeId::INTEGER && duckdb::TryCast::Operation(view, number))
    return Value::INTEGER(number);
  if (double number = 0; type.id() == LogicalTypeId::DOUBLE && duckdb::TryCast::Operation(view, number))
    return Value::DOUBLE(number);
  if (duckdb::date_t day; type.id() == LogicalTypeId::DATE && duckdb::TryCast::Operation(view, day))
    return Value::DATE(day);
  Value value;
  std::string error;
  if (!IsValidUtf8(text) || !Value(std::string(text)).DefaultTryCastAs(type, value, &error))
    throw Error("'{}' is not a {}", ToValidUtf8(text.substr(0, 100)), type.ToString());
  return value;
}

std::optional<LogicalType> DecimalNamed(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, "(), ");
  if (parts.size() != 3 || parts[0] != "decimal") return std::nullopt;
  const int64_t width = ParseInteger(parts[1]);
  const int64_t scale = ParseInteger(parts[2]);
  if (width < 1 || width > 38 || scale < 0 || scale > width) throw Error("the type {} is not supported", name);
  return LogicalType::DECIMAL(width, scale);
}

}  // namespace beacon::lake
