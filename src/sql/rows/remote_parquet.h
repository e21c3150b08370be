#pragma once

#include "parquet_reader.hpp"

namespace beacon {

// DuckDB asks for one range at a time on each thread. This has the next row groups on their way.
duckdb::shared_ptr<duckdb::ParquetReader> OpenRemoteParquet(
    duckdb::ClientContext& context, const duckdb::OpenFileInfo& file, const duckdb::ParquetOptions& options,
    const duckdb::shared_ptr<duckdb::ParquetFileMetadataCache>& footer);

// For a caller that hands out the row groups itself.
void PrefetchRowGroups(const duckdb::ParquetReader& reader, size_t first, size_t end);

}  // namespace beacon
