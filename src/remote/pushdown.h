#pragma once

#include "duckdb/main/config.hpp"

namespace beacon {

// Replaces each largest part of a plan that one server can answer with a scan of its answer: before DuckDB's optimizer,
// while the plan is as it was written, and again after it, when filters have moved down to the parts that remain.
void RegisterPushdown(duckdb::DBConfig& config);

}  // namespace beacon
