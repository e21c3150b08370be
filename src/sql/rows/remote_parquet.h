#pragma once

#include "parquet_reader.hpp"

namespace beacon {

// DuckDB asks for one range at a time on each thread. This has the next row groups on their way.
duckdb::shared_ptr<duckdb::ParquetReader> OpenRemoteParquet(
    duckdb::ClientContext& context, const duckdb::OpenFileInfo& file, const duckdb::ParquetOptions& options,
    const duckdb::shared_ptr<duckdb::ParquetFileMetadataCache>& footer);

}  // namespace beacon
