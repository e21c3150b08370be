#pragma once

#include <string>
#include <utility>

#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression.hpp"

// Building bound expressions out of DuckDB's own functions.
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace beacon {

using ExpressionPointer = duckdb::unique_ptr<duckdb::Expression>;

ExpressionPointer BindConstant(duckdb::Value value);

ExpressionPointer BindCast(duckdb::ClientContext& context, ExpressionPointer value, const duckdb::LogicalType& type);

ExpressionPointer BindCall(duckdb::ClientContext& context, const std::string& function,
                           duckdb::vector<ExpressionPointer> arguments);

duckdb::unique_ptr<duckdb::BoundAggregateExpression> BindAggregate(duckdb::ClientContext& context,
                                                                   const std::string& function,
                                                                   duckdb::vector<ExpressionPointer> arguments);

// `filter`, if there is one, and that the value is not NULL.
ExpressionPointer AndNotNull(const duckdb::Expression& value, const duckdb::Expression* filter);

// The number within a cast to DOUBLE.
const duckdb::Expression& WithoutWidening(const duckdb::Expression& value);

template <typename... Rest>
ExpressionPointer BindCall(duckdb::ClientContext& context, const std::string& function, ExpressionPointer first,
                           Rest... rest) {
  duckdb::vector<ExpressionPointer> arguments;
  arguments.push_back(std::move(first));
  (arguments.push_back(std::move(rest)), ...);
  return BindCall(context, function, std::move(arguments));
}

}  // namespace beacon
