#pragma once

#include <functional>
#include <memory>
#include <span>

#include "lake/snapshot.h"
#include "lake/stored_column.h"

namespace duckdb {
class ParquetReader;
struct ParquetReaderScanState;
}  // namespace duckdb

namespace beacon::lake {

// A Parquet file, read as some fields of a table. Errors leave the path to the caller.
class ParquetRows {
 public:
  // One thread's place in a row group.
  struct Cursor {
    std::shared_ptr<duckdb::ParquetReaderScanState> state;
    duckdb::DataChunk stored;
  };

  ParquetRows(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store, FileInfo file);

  // All of a file, such as a checkpoint, with its path before any error.
  static void ReadAll(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store, const FileInfo& file,
                      std::span<const Field> fields, const std::function<void(duckdb::DataChunk&)>& take);

  bool has_ids() const { return has_ids_; }
  size_t group_count() const;
  bool Has(const Field& field) const { return Find(field).position.has_value(); }

  // Before reading. Each adds a column to the result. `field` must outlive this.
  void Add(const Field& field);
  void AddConstant(duckdb::Value value);
  // False if the caller must apply it.
  bool TryFilter(size_t column, const duckdb::TableFilter& filter);
  void Skip(Positions deleted);

  // These are thread-safe. `rows` may be left empty before the end, at which Read returns false.
  void Start(duckdb::ClientContext& context, size_t group, Cursor& cursor) const;
  bool Read(duckdb::ClientContext& context, Cursor& cursor, duckdb::DataChunk& rows) const;

 private:
  struct Output {
    StoredColumn column;
    size_t slot = 0;  // Among those that are read.
    duckdb::Value constant = duckdb::Value();
  };

  StoredColumn Find(const Field& field) const;

  std::shared_ptr<duckdb::ParquetReader> reader_;
  bool is_remote_;
  bool has_ids_;
  std::vector<Output> outputs_;
  duckdb::vector<duckdb::LogicalType> stored_types_;
};

}  // namespace beacon::lake
