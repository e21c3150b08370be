#pragma once

#include "duckdb/planner/operator/logical_copy_to_file.hpp"
#include "duckdb/planner/planner_extension.hpp"

namespace beacon {

// Binds a COPY's writer again, with the names and types that the file is to have, and with what the columns mean.
void PrepareExport(duckdb::PlannerExtensionInput& input, duckdb::LogicalCopyToFile& copy);

}  // namespace beacon
