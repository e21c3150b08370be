#include "sql/output/export_expression.h"

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "sql/model_time.h"
#include "sql/names/case_marks.h"

namespace beacon {

using duckdb::LogicalType;

LogicalType ExportType(const LogicalType& type) {
  const LogicalType model_time = ModelTimeType();
  const auto is_model_time = [&](const LogicalType& part) { return part == model_time; };
  if (!duckdb::TypeVisitor::Contains(type, is_model_time)) return type;
  return duckdb::TypeVisitor::VisitReplace(
      type, [&](const LogicalType& part) { return is_model_time(part) ? LogicalType(LogicalType::VARCHAR) : part; });
}

ExpressionPointer Exported(duckdb::ClientContext& context, ExpressionPointer value) {
  const LogicalType type = ExportType(value->return_type);
  return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), type);
}

ExpressionPointer Unmarked(duckdb::ClientContext& context, ExpressionPointer value) {
  const LogicalType type = value->return_type;
  for (const std::string_view mark : {kLowerMark, kUpperMark}) {
    duckdb::vector<ExpressionPointer> arguments;
    arguments.push_back(std::move(value));
    arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(std::string(mark))));
    arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value("")));
    value = BindCall(context, "replace", std::move(arguments));
  }
  return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), type);
}

ExpressionPointer BindCall(duckdb::ClientContext& context, const std::string& function,
                           duckdb::vector<ExpressionPointer> arguments) {
  duckdb::ErrorData error;
  ExpressionPointer call =
      duckdb::FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, function, std::move(arguments), error);
  if (!call) error.Throw();
  return call;
}

}  // namespace beacon
