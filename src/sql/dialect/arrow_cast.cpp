#include <algorithm>
#include <array>

#include "common/text.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "sql/bound_expression.h"
#include "sql/dialect/dialect.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;

struct NamedType {
  std::string_view name;
  Id type;
};

// clang-format off
constexpr auto kPlainTypes = std::to_array<NamedType>({
    {"Boolean", Id::BOOLEAN}, {"Float32", Id::FLOAT}, {"Float64", Id::DOUBLE},
    {"Int8", Id::TINYINT}, {"Int16", Id::SMALLINT}, {"Int32", Id::INTEGER}, {"Int64", Id::BIGINT},
    {"UInt8", Id::UTINYINT}, {"UInt16", Id::USMALLINT}, {"UInt32", Id::UINTEGER}, {"UInt64", Id::UBIGINT},
    {"Utf8", Id::VARCHAR}, {"LargeUtf8", Id::VARCHAR}, {"Utf8View", Id::VARCHAR},
    {"Binary", Id::BLOB}, {"LargeBinary", Id::BLOB}, {"BinaryView", Id::BLOB}, {"Date32", Id::DATE}});

constexpr auto kTimeUnits = std::to_array<NamedType>({
    {"s", Id::TIMESTAMP_SEC}, {"Second", Id::TIMESTAMP_SEC}, {"ms", Id::TIMESTAMP_MS}, {"Millisecond", Id::TIMESTAMP_MS},
    {"us", Id::TIMESTAMP}, {"µs", Id::TIMESTAMP}, {"Microsecond", Id::TIMESTAMP},
    {"ns", Id::TIMESTAMP_NS}, {"Nanosecond", Id::TIMESTAMP_NS}});
// clang-format on

std::optional<Id> Find(std::span<const NamedType> types, std::string_view name) {
  const auto found = std::ranges::find(types, name, &NamedType::name);
  return found == types.end() ? std::nullopt : std::optional(found->type);
}

LogicalType ParseArrowType(const std::string& name) {
  const std::vector<std::string_view> words = Split(name, "(), ");
  std::optional<Id> type;
  if (words.size() == 1) type = Find(kPlainTypes, words[0]);
  const bool lacks_zone = words.size() == 2 || (words.size() == 3 && words[2] == "None");
  if (lacks_zone && words[0] == "Timestamp") type = Find(kTimeUnits, words[1]);
  if (!type) {
    throw duckdb::InvalidInputException(
        "arrow_cast does not know the type '%s': use one such as Int32, Float64, Utf8, Date32 or Timestamp(ms), or "
        "CAST",
        name);
  }
  return *type;
}

// The microseconds in one unit of a type that counts from 1970. 0 for nanoseconds.
std::optional<int64_t> UnitOf(const LogicalType& type) {
  switch (type.id()) {
    case Id::DATE:
      return duckdb::Interval::MICROS_PER_DAY;
    case Id::TIMESTAMP_SEC:
      return duckdb::Interval::MICROS_PER_SEC;
    case Id::TIMESTAMP_MS:
      return duckdb::Interval::MICROS_PER_MSEC;
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:
      return 1;
    case Id::TIMESTAMP_NS:
      return 0;
    default:
      return std::nullopt;
  }
}

ExpressionPointer TimeToCount(ClientContext& context, ExpressionPointer time, int64_t unit) {
  if (unit == 0) return BindCall(context, "epoch_ns", std::move(time));
  return BindCall(context, "//", BindCall(context, "epoch_us", std::move(time)),
                  BindConstant(duckdb::Value::BIGINT(unit)));
}

ExpressionPointer CountToTime(ClientContext& context, ExpressionPointer number, int64_t unit) {
  ExpressionPointer count = BindCast(context, std::move(number), LogicalType::BIGINT);
  if (unit == 0) return BindCall(context, "make_timestamp_ns", std::move(count));
  return BindCall(context, "make_timestamp",
                  BindCall(context, "*", std::move(count), BindConstant(duckdb::Value::BIGINT(unit))));
}

// Unlike CAST, Arrow drops fractions, applies an offset from UTC, and turns numbers into times and back.
ExpressionPointer PrepareForCast(ClientContext& context, ExpressionPointer value, const LogicalType& target) {
  const LogicalType source = value->return_type;
  const std::optional<int64_t> unit = UnitOf(target);
  if (source.IsNumeric() && !source.IsIntegral() && (target.IsIntegral() || unit)) {
    value = BindCall(context, "trunc", std::move(value));
  }
  if (target.IsNumeric() && UnitOf(source)) return TimeToCount(context, std::move(value), *UnitOf(source));
  if (!unit) return value;
  if (source.IsNumeric()) return CountToTime(context, std::move(value), *unit);
  if (*unit == 0) return value;
  if (source.id() == Id::VARCHAR) value = BindCall(context, "to_timestamp", std::move(value));
  if (*unit == 1 || target.id() == Id::DATE) return value;
  ExpressionPointer time = BindCast(context, std::move(value), LogicalType::TIMESTAMP);
  return CountToTime(context, TimeToCount(context, std::move(time), *unit), *unit);
}

template <bool kNullOnFailure>
ExpressionPointer BindArrowCast(duckdb::FunctionBindExpressionInput& call) {
  if (!call.children[1]->IsFoldable()) throw duckdb::BinderException("the type of arrow_cast must be a constant");
  const LogicalType type =
      ParseArrowType(duckdb::ExpressionExecutor::EvaluateScalar(call.context, *call.children[1]).ToString());
  ExpressionPointer value = PrepareForCast(call.context, std::move(call.children[0]), type);
  if (kNullOnFailure && UnitOf(type)) {
    auto attempt =
        duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_TRY, value->return_type);
    attempt->children.push_back(std::move(value));
    value = std::move(attempt);
  }
  return duckdb::BoundCastExpression::AddCastToType(call.context, std::move(value), type, kNullOnFailure);
}

}  // namespace

void RegisterArrowCast(duckdb::ExtensionLoader& loader) {
  for (const auto& [name, bind] :
       {std::pair("arrow_cast", &BindArrowCast<false>), std::pair("try_arrow_cast", &BindArrowCast<true>)}) {
    duckdb::ScalarFunction function(name, {LogicalType::ANY, LogicalType::VARCHAR}, LogicalType::VARCHAR, nullptr);
    function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
    function.SetBindExpressionCallback(bind);
    loader.RegisterFunction(function);
  }
}

}  // namespace beacon
