#pragma once

#include <functional>

#include "parquet_reader.hpp"

namespace beacon {

// Also skips the row groups that lie away from a filter's longitudes or geometry, which DuckDB would read.
class PlacedParquetReader : public duckdb::ParquetReader {
 public:
  using ParquetReader::ParquetReader;

  bool TryInitializeScan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                         duckdb::LocalTableFunctionState& local) override;

 protected:
  bool IsInPlace(duckdb::ClientContext& context, size_t group);
  size_t next_scanned() const { return next_scanned_; }

 private:
  using Test = std::function<bool(const duckdb_parquet::RowGroup&)>;

  void AddTests(duckdb::ClientContext& context, const std::string& column, const duckdb::TableFilter& filter);

  std::optional<std::vector<Test>> tests_;
  size_t next_scanned_ = 0;
};

}  // namespace beacon
