#pragma once

#include "duckdb/function/function_set.hpp"
#include "formats/format.h"

// Table functions that answer from metadata alone.
namespace beacon {

// read_X_schema: the columns of `SELECT *`.
duckdb::TableFunctionSet SchemaFunction(const Format& format);

duckdb::TableFunction ListGridsFunction();

duckdb::TableFunctionSet FileIndexFunction();

// The snapshots of a repository, with their branches and tags.
duckdb::TableFunction IcechunkHistoryFunction();

duckdb::TableFunction CheckFilesFunction();

}  // namespace beacon
