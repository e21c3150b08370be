#pragma once

#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/logical_operator.hpp"

namespace beacon {

// At and below `op`, a part of `plan`: a join of a scan's points to polygons becomes a RegionScan.
void JoinRegionsInScans(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan,
                        duckdb::unique_ptr<duckdb::LogicalOperator>& op);

}  // namespace beacon
