#pragma once

#include <string_view>

#include "lake/range.h"

namespace beacon::lake::iceberg {

// A value in Iceberg's binary form. It may have been written before its type was widened.
duckdb::Value ValueOfBytes(std::string_view bytes, const duckdb::LogicalType& type);

// The values of a column of `type` whose partition values, under `transform`, are within those bounds.
Range RangeOfPartitions(std::string_view transform, const duckdb::LogicalType& type, std::string_view lower,
                        std::string_view upper);

}  // namespace beacon::lake::iceberg
