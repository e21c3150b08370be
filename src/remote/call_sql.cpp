// Binding may change a call's name and hide its arguments. So each is bound again from what is to be printed, and goes
// only if it comes out the same.
#include "common/text.h"
#include "duckdb/common/serializer/binary_deserializer.hpp"
#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/parser/keyword_helper.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "remote/expression_sql.h"
#include "sql/bound_expression.h"

namespace beacon {
namespace {

using duckdb::Expression;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::Value;
using duckdb::WindowBoundary;
using Arguments = duckdb::vector<ExpressionPointer>;

// With what a server would see of each: a constant, or just a type.
Arguments StandIns(duckdb::ClientContext& context, ExpressionSql::Expressions arguments) {
  Arguments stand_ins;
  for (const auto& argument : arguments) {
    if (Value value;
        argument->IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, *argument, value)) {
      stand_ins.push_back(BindConstant(std::move(value)));
    } else {
      stand_ins.push_back(duckdb::make_uniq<duckdb::BoundReferenceExpression>(argument->return_type, stand_ins.size()));
    }
  }
  return stand_ins;
}

bool AreSame(const duckdb::FunctionData* a, const duckdb::FunctionData* b) {
  return a == nullptr || b == nullptr ? a == b : typeid(*a) == typeid(*b) && a->Equals(*b);
}

// The argument that some aggregates keep to themselves.
std::optional<Value> HiddenArgument(const duckdb::AggregateFunction& function, duckdb::FunctionData* data,
                                    const LogicalType& result) {
  const bool is_text = function.name == "string_agg" || function.name == "group_concat" || function.name == "listagg";
  const bool is_estimate = function.name == "approx_quantile";
  if (!function.serialize || (!is_text && !is_estimate && !function.name.starts_with("quantile"))) return std::nullopt;
  duckdb::MemoryStream bytes;
  duckdb::BinarySerializer writer(bytes);
  writer.Begin();
  function.serialize(writer, data, function);
  writer.End();
  bytes.Rewind();
  duckdb::BinaryDeserializer reader(bytes);
  reader.Begin();
  if (is_text) return reader.ReadProperty<std::string>(100, "separator");
  duckdb::vector<Value> fractions;
  if (is_estimate) {
    for (const float fraction : reader.ReadProperty<duckdb::vector<float>>(100, "quantiles"))
      fractions.push_back(Value::FLOAT(fraction));
  } else {
    fractions = reader.ReadProperty<duckdb::vector<Value>>(100, "quantiles");
  }
  PushOnlyIf(!fractions.empty());
  return result.id() == duckdb::LogicalTypeId::LIST ? Value::LIST(fractions) : fractions[0];
}

// Returns the argument to add, if any.
std::optional<Value> CheckAggregate(duckdb::ClientContext& context, const duckdb::AggregateFunction& function,
                                    duckdb::FunctionData* data, ExpressionSql::Expressions arguments,
                                    const LogicalType& result) try {
  std::optional<Value> hidden = HiddenArgument(function, data, result);
  Arguments stand_ins = StandIns(context, arguments);
  if (hidden) stand_ins.push_back(BindConstant(*hidden));
  const auto again = BindAggregate(context, function.name, std::move(stand_ins));
  PushOnlyIf(again->function.name == function.name && again->return_type == result &&
             AreSame(again->bind_info.get(), data));
  return hidden;
} catch (const duckdb::Exception&) {
  throw NotPushable();
}

// DuckDB has turned `n PRECEDING` of a RANGE into `key - n`.
const Expression& RangeOffset(const Expression& bound) {
  if (bound.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST)
    return RangeOffset(*bound.Cast<duckdb::BoundCastExpression>().child);
  PushOnlyIf(bound.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION);
  const auto& call = bound.Cast<duckdb::BoundFunctionExpression>();
  PushOnlyIf((call.function.name == "+" || call.function.name == "-") && call.children.size() == 2);
  return *call.children[1];
}

const char* FrameUnit(WindowBoundary boundary) {
  switch (boundary) {
    case WindowBoundary::CURRENT_ROW_RANGE:
    case WindowBoundary::EXPR_PRECEDING_RANGE:
    case WindowBoundary::EXPR_FOLLOWING_RANGE:
      return "RANGE";
    case WindowBoundary::CURRENT_ROW_GROUPS:
    case WindowBoundary::EXPR_PRECEDING_GROUPS:
    case WindowBoundary::EXPR_FOLLOWING_GROUPS:
      return "GROUPS";
    case WindowBoundary::UNBOUNDED_PRECEDING:
    case WindowBoundary::UNBOUNDED_FOLLOWING:
      return nullptr;
    default:
      return "ROWS";
  }
}

}  // namespace

std::string ExpressionSql::Name(const std::string& function) const {
  PushOnlyIf(dialect_ && dialect_->functions.contains(function) && !function.starts_with("__"));
  return duckdb::KeywordHelper::WriteOptionallyQuoted(function);
}

std::string ExpressionSql::Function(const Expression& expression) const {
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  const std::string& name = call.function.name;
  // A scalar subquery calls it on a second row.
  if (name == "error")
    return std::format("CAST({}({}) AS {})", Name(name), List(call.children), TypeName(call.return_type));
  if (name == "struct_pack") {
    std::vector<std::string> fields;
    for (const auto& field : call.children)
      fields.push_back(std::format(
          "{} := {}", Quoted(duckdb::StructType::GetChildName(call.return_type, fields.size()), '"'), (*this)(*field)));
    return std::format("CAST({}({}) AS {})", Name(name), Join(fields, ", "), TypeName(call.return_type));
  }
  PushOnlyIf(call.function.stability == duckdb::FunctionStability::CONSISTENT && !call.function.bind_lambda &&
             !call.IsFoldable() && duckdb::Settings::Get<duckdb::IeeeFloatingPointOpsSetting>(context_));
  const std::string quoted = Name(name);
  CheckTimeZone(call.return_type);
  for (const auto& argument : call.children) CheckTimeZone(argument->return_type);
  ExpressionPointer again;
  try {
    again = BindCall(context_, name, StandIns(context_, call.children));
  } catch (const duckdb::Exception&) {
    throw NotPushable();
  }
  PushOnlyIf(again->GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION);
  const auto& other = again->Cast<duckdb::BoundFunctionExpression>();
  const bool is_sign =
      std::ranges::none_of(name, [](unsigned char c) { return std::isalnum(c) != 0; }) && call.children.size() == 2;
  std::string sql = is_sign ? '(' + List(call.children, std::format(" {} ", name)) + ')'
                            : std::format("{}({})", quoted, List(call.children));
  // The operands of a decimal have been widened, and so its result would be once more.
  const bool is_decimal = is_sign && call.return_type.id() == duckdb::LogicalTypeId::DECIMAL &&
                          other.return_type.id() == duckdb::LogicalTypeId::DECIMAL;
  PushOnlyIf(
      other.function.name == name && other.children.size() == call.children.size() &&
      (is_decimal || (other.return_type == call.return_type && AreSame(other.bind_info.get(), call.bind_info.get()))));
  return other.return_type == call.return_type ? sql : std::format("CAST({} AS {})", sql, TypeName(call.return_type));
}

std::string ExpressionSql::Aggregate(const Expression& expression) const {
  const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
  std::string sql =
      call.function.name == "count_star"
          ? "count(*"
          : std::format("{}({}{}", Name(call.function.name), call.IsDistinct() ? "DISTINCT " : "", List(call.children));
  if (const auto hidden =
          CheckAggregate(context_, call.function, call.bind_info.get(), call.children, call.return_type))
    sql += ", " + Constant(*hidden);
  if (call.order_bys && !call.order_bys->orders.empty()) sql += " ORDER BY " + Order(call.order_bys->orders);
  return sql + (call.filter ? std::format(") FILTER (WHERE {})", (*this)(*call.filter)) : ")");
}

std::string ExpressionSql::PortableAggregate(const Expression& expression) const {
  const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
  const std::string& name = call.function.name;
  PushOnlyIf(!call.filter && !call.order_bys && call.children.size() <= 1);
  if (name == "count_star") return "count(*)";
  PushOnlyIf(call.children.size() == 1 && (name == "count" || !call.IsDistinct()));
  const Expression& argument = *call.children[0];
  if (name == "count")
    return std::format("count({})", call.IsDistinct() ? "DISTINCT " + Key(argument) : (*this)(argument));
  const std::string key = Key(argument);
  const std::string value = (*this)(argument);
  const LogicalType& type = argument.return_type;
  if (name == "avg" && type.IsNumeric()) return std::format("avg(CAST({} AS DOUBLE))", value);
  // A sum of integers would wrap round there.
  if (name == "sum" && type.IsNumeric())
    return std::format("sum(CAST({} AS {}))", value, type.IsFloating() ? "DOUBLE" : "DECIMAL(38, 0)");
  PushOnlyIf(name == "min" || name == "max");
  if (!type.IsFloating()) return std::format("{}({})", name, key);
  const std::string nan = std::format("max(CASE WHEN isnan({0}) THEN 1 ELSE 0 END) = 1", value);
  const std::string number = std::format("{0}(CASE WHEN NOT isnan({1}) THEN {1} END)", name, value);
  return std::format("(CASE WHEN {}{} THEN CAST('NaN' AS {}) ELSE {} END)", nan,
                     name == "min" ? std::format(" AND {} IS NULL", number) : "", type.ToString(), number);
}

std::string ExpressionSql::Frame(const Expression& expression) const {
  const auto& window = expression.Cast<duckdb::BoundWindowExpression>();
  const auto edge = [&](WindowBoundary boundary, const ExpressionPointer& offset) -> std::string {
    if (boundary == WindowBoundary::UNBOUNDED_PRECEDING) return "UNBOUNDED PRECEDING";
    if (boundary == WindowBoundary::UNBOUNDED_FOLLOWING) return "UNBOUNDED FOLLOWING";
    if (!offset) return "CURRENT ROW";
    const bool precedes = boundary == WindowBoundary::EXPR_PRECEDING_ROWS ||
                          boundary == WindowBoundary::EXPR_PRECEDING_RANGE ||
                          boundary == WindowBoundary::EXPR_PRECEDING_GROUPS;
    return (*this)(FrameUnit(boundary) == std::string_view("RANGE") ? RangeOffset(*offset) : *offset) +
           (precedes ? " PRECEDING" : " FOLLOWING");
  };
  const char* unit = FrameUnit(window.start) != nullptr ? FrameUnit(window.start) : FrameUnit(window.end);
  return std::format("{} BETWEEN {} AND {}{}", unit != nullptr ? unit : "ROWS", edge(window.start, window.start_expr),
                     edge(window.end, window.end_expr),
                     std::array{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}.at(
                         static_cast<size_t>(window.exclude_clause)));
}

std::string ExpressionSql::Window(const Expression& expression) const {
  static const std::map<ExpressionType, const char*> names{{ExpressionType::WINDOW_ROW_NUMBER, "row_number"},
                                                           {ExpressionType::WINDOW_RANK, "rank"},
                                                           {ExpressionType::WINDOW_RANK_DENSE, "dense_rank"},
                                                           {ExpressionType::WINDOW_PERCENT_RANK, "percent_rank"},
                                                           {ExpressionType::WINDOW_CUME_DIST, "cume_dist"},
                                                           {ExpressionType::WINDOW_NTILE, "ntile"},
                                                           {ExpressionType::WINDOW_FIRST_VALUE, "first_value"},
                                                           {ExpressionType::WINDOW_LAST_VALUE, "last_value"},
                                                           {ExpressionType::WINDOW_NTH_VALUE, "nth_value"},
                                                           {ExpressionType::WINDOW_LEAD, "lead"},
                                                           {ExpressionType::WINDOW_LAG, "lag"},
                                                           {ExpressionType::WINDOW_FILL, "fill"}};
  const auto& window = expression.Cast<duckdb::BoundWindowExpression>();
  PushOnlyIf(is_native_ && (window.aggregate || names.contains(window.GetExpressionType())));
  std::string arguments = (window.distinct ? "DISTINCT " : "") + List(window.children);
  if (window.aggregate) {
    if (const auto hidden =
            CheckAggregate(context_, *window.aggregate, window.bind_info.get(), window.children, window.return_type))
      arguments += ", " + Constant(*hidden);
  }
  if (window.offset_expr) arguments += ", " + (*this)(*window.offset_expr);
  if (window.default_expr) arguments += ", " + (*this)(*window.default_expr);
  if (!window.arg_orders.empty()) arguments += " ORDER BY " + Order(window.arg_orders);
  if (window.ignore_nulls) arguments += " IGNORE NULLS";
  for (const duckdb::BoundOrderByNode& order : window.orders) CheckTimeZone(order.expression->return_type);
  return std::format("{}({}){} OVER ({}{}{})",
                     window.aggregate ? Name(window.aggregate->name) : names.at(window.GetExpressionType()), arguments,
                     window.filter_expr ? std::format(" FILTER (WHERE {})", (*this)(*window.filter_expr)) : "",
                     window.partitions.empty() ? "" : std::format("PARTITION BY {} ", Keys(window.partitions)),
                     window.orders.empty() ? "" : std::format("ORDER BY {} ", Order(window.orders)), Frame(expression));
}

}  // namespace beacon
