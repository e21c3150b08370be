#include "sql/bound_expression.h"

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"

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

}  // namespace beacon
