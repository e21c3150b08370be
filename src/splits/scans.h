#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "scan/share.h"

// Sharing out each kind of scan.
namespace beacon {

bool CanShareOut(duckdb::LogicalGet& scan);

// Changes its arguments, so that binding them again for a share finds the same version and the same types.
void PinArguments(duckdb::LogicalGet& scan);

// For AssignedShare. The optimizer has given the scan its filters.
std::vector<std::string> SharesOf(duckdb::ClientContext& context, duckdb::LogicalGet& scan, ShareOptions options);

}  // namespace beacon
