#pragma once

#include <string>

#include "duckdb/function/function_set.hpp"

// The functions with PostGIS's names. They are made when a query first names them, since GEOS is loaded only then.
namespace beacon {

// Empty if there is none of that name, which is in lower case.
duckdb::ScalarFunctionSet SpatialFunctions(const std::string& name);

std::vector<std::string> SpatialFunctionNames();

// Points of two to four vectors of doubles.
void MakePoints(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result);

}  // namespace beacon
