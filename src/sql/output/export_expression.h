#pragma once

#include "sql/bound_expression.h"

// The last step of a value before it leaves the engine.
namespace beacon {

// `type` with VARCHAR for MODEL_TIMESTAMP, at any depth.
duckdb::LogicalType ExportType(const duckdb::LogicalType& type);

// As SQL, without the names that CREATE TYPE has given its parts: another server does not have those.
std::string PortableTypeName(const duckdb::LogicalType& type);

// `value` as its ExportType.
ExpressionPointer Exported(duckdb::ClientContext& context, ExpressionPointer value);

// The text `value` without case marks.
ExpressionPointer Unmarked(duckdb::ClientContext& context, ExpressionPointer value);

}  // namespace beacon
