#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// Adds MODEL_TIMESTAMP to the date functions whose answer is the same in every calendar.
void RegisterModelTimeFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
