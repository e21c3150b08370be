#include "remote/expression_sql.h"

#include <cmath>

#include "common/text.h"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "sql/output/export_expression.h"

namespace beacon {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

// A server takes requests of 4 MiB, unless it is told otherwise.
constexpr size_t kLongestExpression = 1 << 20;

// Every engine compares these alike, but for NaN and -0.
bool IsPortable(const LogicalType& type) {
  if (type.HasAlias()) return false;
  return (type.IsIntegral() && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(int64_t)) || type.IsFloating() ||
         type == LogicalType::BOOLEAN || type == LogicalType::VARCHAR || type == LogicalType::DATE ||
         type == LogicalType::TIMESTAMP || type == LogicalType::TIMESTAMP_S || type == LogicalType::TIMESTAMP_MS ||
         type == LogicalType::TIMESTAMP_NS;
}

std::optional<Value> Folded(duckdb::ClientContext& context, const Expression& expression) {
  Value value;
  if (expression.IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value))
    return value;
  return std::nullopt;
}

std::string PortableConstant(const Value& value) {
  const LogicalType& type = value.type();
  PushOnlyIf(IsPortable(type) && !value.IsNull());
  std::string text = value.ToString();
  if (type.IsIntegral() || type == LogicalType::BOOLEAN) return text.starts_with('-') ? '(' + text + ')' : text;
  PushOnlyIf(text.find_first_of(std::string_view("\\\0", 2)) == std::string::npos);
  if (type == LogicalType::VARCHAR) return Quoted(text, '\'');
  if (type.IsFloating()) {
    PushOnlyIf(std::isfinite(value.GetValue<double>()));
    return std::format("CAST('{}' AS {})", text, type.ToString());
  }
  // The original reads a timestamp in nanoseconds.
  PushOnlyIf(text.find_first_not_of("0123456789") == 4 && text[4] == '-' && text > "1678" && text < "2262" &&
             !text.ends_with(')'));
  return std::format("CAST('{}' AS {})", text, type == LogicalType::DATE ? "DATE" : "TIMESTAMP");
}

}  // namespace

ExpressionSql::ExpressionSql(duckdb::ClientContext& context, const RemoteQuery& query)
    : context_(context),
      dialect_(query.dialect),
      is_native_(!dialect_ || dialect_->is_native),
      hides_rows_(query.hides_rows) {}

void ExpressionSql::AddColumns(std::span<const duckdb::ColumnBinding> bindings, std::span<const std::string> columns) {
  for (size_t i = 0; i < std::min(bindings.size(), columns.size()); ++i) columns_[bindings[i]] = columns[i];
}

const char* ExpressionSql::Sign(ExpressionType comparison) {
  static const std::map<ExpressionType, const char*> signs{
      {ExpressionType::COMPARE_EQUAL, "="},
      {ExpressionType::COMPARE_NOTEQUAL, "<>"},
      {ExpressionType::COMPARE_LESSTHAN, "<"},
      {ExpressionType::COMPARE_GREATERTHAN, ">"},
      {ExpressionType::COMPARE_LESSTHANOREQUALTO, "<="},
      {ExpressionType::COMPARE_GREATERTHANOREQUALTO, ">="},
      {ExpressionType::COMPARE_DISTINCT_FROM, "IS DISTINCT FROM"},
      {ExpressionType::COMPARE_NOT_DISTINCT_FROM, "IS NOT DISTINCT FROM"}};
  PushOnlyIf(signs.contains(comparison));
  return signs.at(comparison);
}

std::string ExpressionSql::List(Expressions expressions, std::string_view separator) const {
  std::vector<std::string> parts;
  for (const auto& expression : expressions) parts.push_back((*this)(*expression));
  return Join(parts, separator);
}

// A server is in UTC.
void ExpressionSql::CheckTimeZone(const LogicalType& type) const {
  const auto is_zoned = [](const LogicalType& part) {
    return part.id() == LogicalTypeId::TIMESTAMP_TZ || part.id() == LogicalTypeId::TIME_TZ;
  };
  if (!duckdb::TypeVisitor::Contains(type, is_zoned)) return;
  Value zone;
  Value calendar;
  PushOnlyIf(context_.TryGetCurrentSetting("TimeZone", zone) && zone.ToString() == "UTC" &&
             context_.TryGetCurrentSetting("Calendar", calendar) && calendar.ToString() == "gregorian");
}

std::string ExpressionSql::TypeName(const LogicalType& type) {
  PushOnlyIf(!duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) {
    return (part.id() == LogicalTypeId::STRUCT && duckdb::StructType::IsUnnamed(part)) ||
           part.id() == LogicalTypeId::SQLNULL || part.id() == LogicalTypeId::AGGREGATE_STATE ||
           part.id() == LogicalTypeId::VARIANT ||
           (part.id() == LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(part).empty());
  }));
  std::string name = PortableTypeName(type);
  PushOnlyIf(name.find('\0') == std::string::npos);
  return name;
}

std::string ExpressionSql::Constant(const Value& value) const {
  if (!is_native_) return PortableConstant(value);
  const LogicalType& type = value.type();
  if (type.id() == LogicalTypeId::SQLNULL) return "NULL";
  if (value.IsNull()) return std::format("CAST(NULL AS {})", TypeName(type));
  Value text;
  Value back;
  std::string error;
  PushOnlyIf(value.TryCastAs(context_, LogicalType::VARCHAR, text, &error) &&
             text.TryCastAs(context_, type, back, &error) && Value::NotDistinctFrom(value, back));
  const std::string& plain = duckdb::StringValue::Get(text);
  PushOnlyIf(plain.find('\0') == std::string::npos);
  if (type == LogicalType::BOOLEAN || (type == LogicalType::INTEGER && !plain.starts_with('-'))) return plain;
  return std::format("{}::{}", Quoted(plain, '\''), TypeName(type));
}

std::string ExpressionSql::Cast(const Expression& expression) const {
  const auto& cast = expression.Cast<duckdb::BoundCastExpression>();
  const LogicalType& from = cast.child->return_type;
  const LogicalType& to = cast.return_type;
  if (is_native_) {
    CheckTimeZone(from);
    CheckTimeZone(to);
    return std::format("{}CAST({} AS {})", cast.try_cast ? "TRY_" : "", (*this)(*cast.child), TypeName(to));
  }
  // Only what keeps every value.
  PushOnlyIf(IsPortable(from) && IsPortable(to) && duckdb::CastFunctionSet::ImplicitCastCost(context_, from, to) >= 0);
  if (from.IsNumeric() && (to == LogicalType::DOUBLE || to == LogicalType::BIGINT || to == LogicalType::INTEGER))
    return std::format("CAST({} AS {})", (*this)(*cast.child), to.ToString());
  throw NotPushable();
}

// Here NaN is above all numbers, and -0 is 0. Elsewhere a NaN may have a sign, and -0 may be less.
std::string ExpressionSql::Key(const Expression& expression) const {
  std::string sql = (*this)(expression);
  const LogicalType& type = expression.return_type;
  // A bare number would be taken for the position of a column.
  if (is_native_)
    return sql.find_first_of(".:(") == std::string::npos ? std::format("CAST({} AS {})", sql, TypeName(type)) : sql;
  PushOnlyIf(IsPortable(type) && sql.find('t') != std::string::npos && !expression.IsFoldable());
  if (!type.IsFloating()) return sql;
  return std::format("CASE WHEN isnan({0}) THEN CAST('NaN' AS {1}) ELSE {0} + CAST(0 AS {1}) END", sql,
                     type.ToString());
}

std::string ExpressionSql::Keys(Expressions expressions) const {
  std::vector<std::string> keys;
  for (const auto& expression : expressions) keys.push_back(Key(*expression));
  return Join(keys, ", ");
}

std::string ExpressionSql::Order(std::span<const duckdb::BoundOrderByNode> orders) const {
  std::vector<std::string> keys;
  for (const duckdb::BoundOrderByNode& order : orders) {
    keys.push_back(std::format("{} {} NULLS {}", Key(*order.expression),
                               order.type == duckdb::OrderType::DESCENDING ? "DESC" : "ASC",
                               order.null_order == duckdb::OrderByNullType::NULLS_FIRST ? "FIRST" : "LAST"));
  }
  return Join(keys, ", ");
}

std::string ExpressionSql::Comparison(ExpressionType type, const Expression& left, const Expression& right) const {
  PushOnlyIf(is_native_ || IsPortable(left.return_type));
  if (is_native_ || !left.return_type.IsFloating())
    return std::format("({} {} {})", (*this)(left), Sign(type), (*this)(right));
  if (left.IsFoldable() && !right.IsFoldable()) return Comparison(duckdb::FlipComparisonExpression(type), right, left);
  const std::optional<Value> bound = Folded(context_, right);
  if (!bound || bound->IsNull() || bound->GetValue<double>() == 0)
    return std::format("({} {} {})", Key(left), Sign(type), bound ? Constant(*bound) : Key(right));
  // This leaves the server a plain comparison to prune by.
  const std::string plain = std::format("{} {} {}", (*this)(left), Sign(type), Constant(*bound));
  if (Sign(type) == std::string_view("<") || Sign(type) == std::string_view("<="))
    return std::format("({} AND NOT isnan({}))", plain, (*this)(left));
  return Sign(type)[0] == '>' ? std::format("({} OR isnan({}))", plain, (*this)(left)) : '(' + plain + ')';
}

std::string ExpressionSql::Operator(const Expression& expression) const {
  const Expressions operands = expression.Cast<duckdb::BoundOperatorExpression>().children;
  switch (expression.GetExpressionType()) {
    case ExpressionType::OPERATOR_NOT:
      return std::format("(NOT {})", List(operands));
    case ExpressionType::OPERATOR_IS_NULL:
      return std::format("({} IS NULL)", List(operands));
    case ExpressionType::OPERATOR_IS_NOT_NULL:
      return std::format("({} IS NOT NULL)", List(operands));
    case ExpressionType::COMPARE_IN:
    case ExpressionType::COMPARE_NOT_IN:
      PushOnlyIf(is_native_ || (IsPortable(operands[0]->return_type) && !operands[0]->return_type.IsFloating()));
      return std::format("({} {}IN ({}))", List(operands.first(1)),
                         expression.GetExpressionType() == ExpressionType::COMPARE_IN ? "" : "NOT ",
                         List(operands.subspan(1)));
    case ExpressionType::OPERATOR_COALESCE:
      PushOnlyIf(is_native_);
      return std::format("coalesce({})", List(operands));
    case ExpressionType::OPERATOR_TRY:
      PushOnlyIf(is_native_);
      return std::format("TRY({})", List(operands));
    default:
      throw NotPushable();
  }
}

std::string ExpressionSql::operator()(const Expression& expression) const {
  // So the server needs neither this session's variables and time, nor the functions that made a constant.
  if (const std::optional<Value> value = Folded(context_, expression)) return Constant(*value);
  PushOnlyIf(!hides_rows_ || !expression.CanThrow());
  std::string sql;
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_COLUMN_REF: {
      const auto column = columns_.find(expression.Cast<duckdb::BoundColumnRefExpression>().binding);
      PushOnlyIf(column != columns_.end());
      return column->second;
    }
    case ExpressionClass::BOUND_CAST:
      return Cast(expression);
    case ExpressionClass::BOUND_COMPARISON: {
      const auto& comparison = expression.Cast<duckdb::BoundComparisonExpression>();
      sql = Comparison(expression.GetExpressionType(), *comparison.left, *comparison.right);
      break;
    }
    case ExpressionClass::BOUND_BETWEEN: {
      auto& between = const_cast<Expression&>(expression).Cast<duckdb::BoundBetweenExpression>();
      sql = std::format("({} AND {})", Comparison(between.LowerComparisonType(), *between.input, *between.lower),
                        Comparison(between.UpperComparisonType(), *between.input, *between.upper));
      break;
    }
    case ExpressionClass::BOUND_CONJUNCTION:
      sql = '(' +
            List(expression.Cast<duckdb::BoundConjunctionExpression>().children,
                 expression.GetExpressionType() == ExpressionType::CONJUNCTION_AND ? " AND " : " OR ") +
            ')';
      break;
    case ExpressionClass::BOUND_CASE: {
      PushOnlyIf(is_native_);
      const auto& choice = expression.Cast<duckdb::BoundCaseExpression>();
      for (const duckdb::BoundCaseCheck& check : choice.case_checks)
        sql += std::format(" WHEN {} THEN {}", (*this)(*check.when_expr), (*this)(*check.then_expr));
      sql = std::format("(CASE{} ELSE {} END)", sql, (*this)(*choice.else_expr));
      break;
    }
    case ExpressionClass::BOUND_OPERATOR:
      sql = Operator(expression);
      break;
    case ExpressionClass::BOUND_FUNCTION:
      sql = Function(expression);
      break;
    case ExpressionClass::BOUND_AGGREGATE:
      return std::string(Select::kAggregateMark) + (is_native_ ? Aggregate(expression) : PortableAggregate(expression));
    case ExpressionClass::BOUND_WINDOW:
      return Window(expression);
    default:
      throw NotPushable();
  }
  PushOnlyIf(sql.size() <= kLongestExpression);
  return sql;
}

}  // namespace beacon
