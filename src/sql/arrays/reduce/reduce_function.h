#pragma once

#include <memory>

#include "duckdb/planner/operator/logical_get.hpp"
#include "sql/arrays/reduce/reduction.h"

namespace beacon {

// A scan whose rows are the groups of `reduction`, which is planned: its keys, then its aggregates.
// It prunes by the filters that joins make for `rows`, the scan that it replaces.
duckdb::unique_ptr<duckdb::LogicalGet> ReducingScan(std::shared_ptr<const Reduction> reduction,
                                                    const duckdb::LogicalGet& rows, duckdb::idx_t table_index);

// Null unless `op` is such a scan.
std::shared_ptr<const Reduction> ReductionOf(const duckdb::LogicalOperator& op);

}  // namespace beacon
