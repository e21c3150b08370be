#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// Registers list_datasets, and analyze_files, which is what ANALYZE FILES runs.
void RegisterArchiveFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
