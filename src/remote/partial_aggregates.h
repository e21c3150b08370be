#pragma once

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/binder.hpp"

namespace beacon {

// Turns each aggregate over a UNION ALL of several servers into one on each branch, and one that merges those.
void SplitAggregates(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

// Whether it is the top of such a branch.
bool IsPartialAggregate(const duckdb::LogicalOperator& op);

// beacon_spread(mean, count): the sum of squares of the means about their own weighted mean.
void RegisterSpread(duckdb::ExtensionLoader& loader);

}  // namespace beacon
