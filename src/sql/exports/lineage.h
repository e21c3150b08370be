#pragma once

#include <vector>

#include "duckdb/planner/logical_operator.hpp"
#include "export/column.h"

namespace beacon {

// What each column of a plan's result means, if it is a column of some files that has come through unchanged.
// The plan must not have been optimised.
std::vector<ColumnMeaning> MeaningsOf(duckdb::LogicalOperator& plan);

// The units in those meanings, which here also come through such aggregates as avg and max.
std::vector<std::string> UnitsOf(duckdb::LogicalOperator& plan);

}  // namespace beacon
