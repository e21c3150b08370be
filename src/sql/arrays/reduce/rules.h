#pragma once

#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/logical_operator.hpp"

// Each rule replaces `op`, a part of `plan`, if it qualifies, and otherwise changes nothing.
namespace beacon {

// GROUP BY or DISTINCT over a scan becomes a scan that reduces by position.
void ReduceInScan(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan,
                  duckdb::unique_ptr<duckdb::LogicalOperator>& op);

// A join of a scan, on its coordinates, to such a reduction or to another grid becomes a lookup by position.
void JoinByPosition(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan,
                    duckdb::unique_ptr<duckdb::LogicalOperator>& op);

}  // namespace beacon
