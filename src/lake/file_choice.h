#pragma once

#include <span>

#include "duckdb/planner/expression.hpp"
#include "lake/snapshot.h"

namespace beacon::lake {

// The files of `table` in which a row may pass. The references of `conditions` are to its partition columns, in order.
DataFiles ChooseFiles(duckdb::ClientContext& context, const Snapshot& table, const ColumnFilters& filters,
                      std::span<const std::shared_ptr<const duckdb::Expression>> conditions);

}  // namespace beacon::lake
