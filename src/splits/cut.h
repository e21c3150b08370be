#pragma once

#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/operator/logical_get.hpp"

namespace beacon {

// A plan in two.
struct Cut {
  duckdb::unique_ptr<duckdb::LogicalOperator> work;
  // It has an empty result where the rows of all splits belong. Null if those are the answer.
  duckdb::unique_ptr<duckdb::LogicalOperator> merge;
  duckdb::LogicalGet* scan = nullptr;  // In `work`.
};

duckdb::unique_ptr<duckdb::LogicalOperator> NoRows(duckdb::vector<duckdb::LogicalType> types, duckdb::idx_t table);

// Of a plan that is bound and not yet optimised. Throws, with the reason, if it cannot be cut.
Cut CutPlan(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator> plan);

// The work's scan and filters, under a projection of just the columns that it uses. The optimizer then prunes as it
// would for the work, but can answer nothing from statistics.
duckdb::unique_ptr<duckdb::LogicalOperator> OnlyTheScan(duckdb::Binder& binder,
                                                        duckdb::unique_ptr<duckdb::LogicalOperator> work);

}  // namespace beacon
