#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// COPY ... TO as GeoParquet: DuckDB's Parquet writer, with a column of points added if the result has no geometry.
void RegisterGeoParquet(duckdb::ExtensionLoader& loader);

}  // namespace beacon
