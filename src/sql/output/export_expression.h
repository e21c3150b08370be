#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression.hpp"

// The last step of a value before it leaves the engine.
namespace beacon {

using ExpressionPointer = duckdb::unique_ptr<duckdb::Expression>;

// `type` with VARCHAR for MODEL_TIMESTAMP, at any depth.
duckdb::LogicalType ExportType(const duckdb::LogicalType& type);

// `value` as its ExportType.
ExpressionPointer Exported(duckdb::ClientContext& context, ExpressionPointer value);

// The text `value` without case marks.
ExpressionPointer Unmarked(duckdb::ClientContext& context, ExpressionPointer value);

// A call of one of DuckDB's scalar functions.
ExpressionPointer BindCall(duckdb::ClientContext& context, const std::string& function,
                           duckdb::vector<ExpressionPointer> arguments);

}  // namespace beacon
