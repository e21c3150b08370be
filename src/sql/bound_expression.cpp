#include "sql/bound_expression.h"

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/expression/list.hpp"

namespace beacon {

ExpressionPointer BindConstant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

ExpressionPointer BindCast(duckdb::ClientContext& context, ExpressionPointer value, const duckdb::LogicalType& type) {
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

duckdb::unique_ptr<duckdb::BoundAggregateExpression> BindAggregate(duckdb::ClientContext& context,
                                                                   const std::string& function,
                                                                   duckdb::vector<ExpressionPointer> arguments) {
  auto& overloads = duckdb::Catalog::GetEntry<duckdb::AggregateFunctionCatalogEntry>(context, SYSTEM_CATALOG,
                                                                                     DEFAULT_SCHEMA, function)
                        .functions;
  duckdb::FunctionBinder binder(context);
  duckdb::ErrorData error;
  const duckdb::optional_idx chosen = binder.BindFunction(function, overloads, arguments, error);
  if (!chosen.IsValid()) error.Throw();
  return binder.BindAggregateFunction(overloads.GetFunctionByOffset(chosen.GetIndex()), std::move(arguments));
}

ExpressionPointer AndNotNull(const duckdb::Expression& value, const duckdb::Expression* filter) {
  auto test = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_IS_NOT_NULL,
                                                                 duckdb::LogicalType::BOOLEAN);
  test->children.push_back(value.Copy());
  if (filter == nullptr) return test;
  return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND, filter->Copy(),
                                                               std::move(test));
}

const duckdb::Expression& WithoutWidening(const duckdb::Expression& value) {
  if (value.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST ||
      value.return_type != duckdb::LogicalType::DOUBLE)
    return value;
  const duckdb::Expression& child = *value.Cast<duckdb::BoundCastExpression>().child;
  return child.return_type.IsNumeric() ? child : value;
}

}  // namespace beacon
