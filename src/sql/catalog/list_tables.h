#pragma once

#include "duckdb/function/table_function.hpp"

namespace beacon {

// list_tables(): those that the caller may read, with their kinds.
duckdb::TableFunction ListTablesFunction();

}  // namespace beacon
