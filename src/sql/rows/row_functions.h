#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// For each row format: its reader, the reader's _schema twin, and FROM 'file.ext'.
void RegisterRowFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
