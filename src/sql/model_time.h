#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// MODEL_TIMESTAMP: a date and time in a calendar that has days the real one lacks (360_day, all_leap).
// It is a BLOB that holds the text of FormatModelTime (cf/model_label.h), which sorts as the dates do.
duckdb::LogicalType ModelTimeType();

// Registers the type with its casts and date functions.
void RegisterModelTime(duckdb::ExtensionLoader& loader);

}  // namespace beacon
