#pragma once

#include "duckdb/function/function_set.hpp"
#include "formats/format.h"

namespace beacon {

// read_X: the rows of a collection.
duckdb::TableFunctionSet ReadFunction(const Format& format);

}  // namespace beacon
