#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// Registers read_X and read_X_schema for every array format, list_grids, and FROM 'file.ext'.
void RegisterArrayFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
