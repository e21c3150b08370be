#pragma once

#include "duckdb/main/config.hpp"
#include "duckdb/planner/logical_operator.hpp"

namespace beacon {

// Puts each wanted CTE that has one use in that place, so that what is around the use can go with it.
void InlineSingleUses(duckdb::unique_ptr<duckdb::LogicalOperator>& plan,
                      bool (*is_wanted)(const duckdb::LogicalOperator&));

// Replaces each largest part of a plan that one server can answer with a scan of its answer: before DuckDB's optimizer,
// while the plan is as it was written, and again after it, when filters have moved down to the parts that remain.
void RegisterPushdown(duckdb::DBConfig& config);

}  // namespace beacon
