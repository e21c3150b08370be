#pragma once

#include "duckdb/function/table_function.hpp"

namespace beacon {

// Leaves a function for many files only the statistics that are true of the table's columns.
void KeepSoundStatistics(duckdb::TableFunction& function);

}  // namespace beacon
