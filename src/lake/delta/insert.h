#pragma once

#include "duckdb/function/copy_function.hpp"

namespace beacon::lake::delta {

// The COPY format that an INSERT becomes. Its options are the `table`, and its `columns` or `by_name`.
duckdb::CopyFunction InsertFunction();

}  // namespace beacon::lake::delta
