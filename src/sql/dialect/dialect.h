#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

// What queries written for the original Beacon use and DuckDB lacks.
namespace beacon {

void RegisterDialect(duckdb::ExtensionLoader& loader);

// Its parts.
void RegisterMacros(duckdb::ExtensionLoader& loader);
void RegisterArrowCast(duckdb::ExtensionLoader& loader);
void RegisterTimeFunctions(duckdb::ExtensionLoader& loader);
void RegisterTextFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
