#pragma once

#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/logical_operator.hpp"

namespace beacon {

// Turns each aggregate over a UNION ALL of several servers into one on each branch, and one that merges those.
void SplitAggregates(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

// Whether it is the top of such a branch.
bool IsPartialAggregate(const duckdb::LogicalOperator& op);

}  // namespace beacon
