#pragma once

#include <string>

#include "duckdb/common/types.hpp"

namespace beacon {

// The name of the Arrow type in which a column leaves the engine: "Float32", "List(Utf8)".
std::string ArrowTypeName(const duckdb::LogicalType& type);

}  // namespace beacon
