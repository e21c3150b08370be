#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "lake/field.h"
#include "lake/positions.h"
#include "lake/range.h"

namespace beacon::lake {

// Rows that are deleted by the values of some columns.
struct DeletedKeys {
  // For each of the rows, a BLOB that is equal only for equal values, NULL included.
  static void Encode(duckdb::DataChunk& columns, duckdb::Vector& keys);

  std::vector<Field> fields;
  std::unordered_map<std::string, int64_t> sequences;  // A row is deleted if it is older than its key's.
};

struct Deletes {
  Positions positions;
  std::vector<const DeletedKeys*> keys;
  int64_t sequence = 0;  // Of the data file.
};

// A Parquet file of a snapshot. Thread-safe.
class DataFile {
 public:
  virtual ~DataFile() = default;

  // `column` is a number among the snapshot's fields.
  virtual std::optional<duckdb::Value> PartitionValue(size_t column) const = 0;
  // False only if no row passes.
  virtual bool MayPass(size_t column, const duckdb::TableFilter& filter) const = 0;
  virtual Deletes ReadDeletes(duckdb::ClientContext& context) const = 0;
  virtual std::string Path() const = 0;
  virtual int64_t Size() const = 0;
};

struct DataFiles {
  std::vector<const DataFile*> list;
  std::vector<std::shared_ptr<const void>> owners;
};

using ColumnFilters = std::vector<std::pair<size_t, const duckdb::TableFilter*>>;

// One version of a table. Thread-safe. Errors name the file that has the fault.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  // It may leave out those that the filters rule out. They need the snapshot.
  virtual DataFiles Files(duckdb::ClientContext& context, const ColumnFilters& filters) const = 0;

  std::shared_ptr<const Store> store;
  std::string root;
  duckdb::vector<duckdb::Value> pinned_arguments;  // For its reader, to find this very version again.
  std::vector<Field> fields;
  std::vector<size_t> partition_columns;  // Those of which a file may have a PartitionValue.
  bool stores_partition_columns = true;   // If so, that value is only for a file that lacks the column.
  bool needs_ids = false;
  uint64_t file_count = 0;
  uint64_t estimated_rows = 0;
};

// Throws if there is no such file.
FileInfo NeedFile(const Store& store, const std::string& path);

// Reads all of a file of metadata, and puts its path before any error from `parse`.
void ParseFile(const Store& store, const FileInfo& file, const std::function<void(Buffer)>& parse);

// On the engine's threads, or for a remote table on those that wait.
void ForEachFile(duckdb::ClientContext& context, const Snapshot& table, size_t count,
                 const std::function<void(size_t)>& work);

}  // namespace beacon::lake
