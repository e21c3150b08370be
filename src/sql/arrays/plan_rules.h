#pragma once

#include "duckdb/main/config.hpp"

namespace beacon {

// Registers our changes to DuckDB's plans.
void RegisterPlanRules(duckdb::DBConfig& config);

}  // namespace beacon
