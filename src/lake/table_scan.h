#pragma once

#include "duckdb/function/table_function.hpp"
#include "lake/snapshot.h"

namespace beacon::lake {

// The table function that reads a snapshot, without a name and a bind function.
duckdb::TableFunction TableScanFunction();

// Null for another kind of scan.
const Snapshot* SnapshotOf(const duckdb::LogicalGet& scan);

// For AssignedShare: the files that its filters leave, in at most `count` parts.
std::vector<std::string> SharesOf(duckdb::ClientContext& context, const duckdb::LogicalGet& scan, uint64_t count);

// For its bind function.
duckdb::unique_ptr<duckdb::FunctionData> BindTableScan(duckdb::ClientContext& context,
                                                       std::shared_ptr<const Snapshot> table,
                                                       duckdb::vector<duckdb::LogicalType>& types,
                                                       duckdb::vector<std::string>& names);

}  // namespace beacon::lake
