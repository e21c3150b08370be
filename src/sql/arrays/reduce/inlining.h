#pragma once

#include "duckdb/planner/operator/logical_get.hpp"

// Looks through the projections that views, CTEs, subqueries and DuckDB's optimizer leave above a scan.
namespace beacon {

// The first operator at or below `op` that is not a projection.
duckdb::unique_ptr<duckdb::LogicalOperator>& BelowProjections(duckdb::unique_ptr<duckdb::LogicalOperator>& op);

// An expression over the result of `op`, rewritten over that of BelowProjections(op).
// Null if it is then volatile or very large.
duckdb::unique_ptr<duckdb::Expression> Inline(const duckdb::Expression& expression, const duckdb::LogicalOperator& op);

// DuckDB narrows keys whose range it knows, and widens them again afterwards. This is the place of the value within
// such calls, or `expression` itself.
duckdb::unique_ptr<duckdb::Expression>& WithinCompression(duckdb::unique_ptr<duckdb::Expression>& expression);

// Whether the scan has a filter of DuckDB's that the answer depends on.
bool HasBindingTableFilter(const duckdb::LogicalGet& scan);

// Puts a projection of `expressions` over `input` in the place of `op`, whose columns they replace in all of `plan`.
void ReplaceOperator(duckdb::unique_ptr<duckdb::LogicalOperator>& plan, duckdb::unique_ptr<duckdb::LogicalOperator>& op,
                     const duckdb::vector<duckdb::ColumnBinding>& columns, duckdb::idx_t table_index,
                     duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> expressions,
                     duckdb::unique_ptr<duckdb::LogicalOperator> input);

}  // namespace beacon
