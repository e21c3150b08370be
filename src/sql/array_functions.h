#pragma once

#include <optional>
#include <string>

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// Registers read_X and read_X_schema for every array format, FROM 'file.ext', and the functions that list and
// index files.
void RegisterArrayFunctions(duckdb::ExtensionLoader& loader, const std::optional<std::string>& data_folder);

}  // namespace beacon
