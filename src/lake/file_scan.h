#pragma once

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/table_function.hpp"
#include "lake/parquet_rows.h"

namespace beacon::lake {

// The virtual column `_file`.
inline constexpr duckdb::column_t kPathColumn = (uint64_t{1} << 63) + 100;

// What a scan wants of each file.
struct Wanted {
  std::vector<duckdb::column_t> columns;
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::optional_ptr<const duckdb::TableFilterSet> filters;  // By their places in `columns`.
};

// The live rows of one data file that pass the filters. Thread-safe. Errors leave the path to the caller.
class FileScan {
 public:
  // One thread's place in a row group.
  struct Cursor {
    ParquetRows::Cursor place;
    duckdb::DataChunk rows;  // The wanted columns, and after them those that deletes need.
    std::unique_ptr<duckdb::ExpressionExecutor> condition;
  };

  FileScan(duckdb::ClientContext& context, const Snapshot& table, const DataFile& file, FileInfo info,
           const Wanted& wanted);

  size_t group_count() const { return rows_.group_count(); }

  void Start(duckdb::ClientContext& context, size_t group, Cursor& cursor) const;
  // Into cursor.rows, which may be left empty before the end. False at the end.
  bool Read(duckdb::ClientContext& context, Cursor& cursor) const;

 private:
  void AddField(const Snapshot& table, const DataFile& file, const Field& field, std::optional<size_t> column);
  void DropDeleted(const DeletedKeys& deleted, size_t first_column, duckdb::DataChunk& rows) const;

  ParquetRows rows_;
  duckdb::vector<duckdb::LogicalType> types_;
  size_t wanted_count_;
  duckdb::unique_ptr<duckdb::Expression> condition_;  // Of the filters that the Parquet reader does not apply.
  Deletes deletes_;
};

}  // namespace beacon::lake
