#pragma once

#include "duckdb/main/config.hpp"

namespace beacon {

// Speeds up sum, avg, min and max of all rows. It must be the last of the optimizer's rules, as the others expect
// DuckDB's own functions.
void RegisterFoldedAggregates(duckdb::DBConfig& config);

}  // namespace beacon
