#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

// Functions for longitudes, weights, profiles and points.
namespace beacon {

void RegisterScienceScalars(duckdb::ExtensionLoader& loader);
void RegisterScienceAggregates(duckdb::ExtensionLoader& loader);
void RegisterCollocate(duckdb::ExtensionLoader& loader);

}  // namespace beacon
