#pragma once

#include <memory>

#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "duckdb/function/table_function.hpp"
#include "sql/rows/row_source.h"

namespace beacon {

// The reader of a format that DuckDB lacks. It hands out batches in turn, which threads then read at once.
// Errors leave the path to the caller.
class BatchedFile : public duckdb::BaseFileReader {
 public:
  class Batch {
   public:
    virtual ~Batch() = default;

    // Fills `rows` with the next of the columns in column_indexes. Without rows at the end.
    virtual void Read(duckdb::ClientContext& context, duckdb::DataChunk& rows) = 0;
  };

  explicit BatchedFile(const Inspection& inspection);

  bool TryInitializeScan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                         duckdb::LocalTableFunctionState& local) final;
  duckdb::AsyncResult Scan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                           duckdb::LocalTableFunctionState& local, duckdb::DataChunk& rows) final;

 protected:
  // Null at the end.
  virtual std::unique_ptr<Batch> NextBatch() = 0;
};

// A table function for many such files, to which a RowReader gives the readers.
duckdb::TableFunction BatchedFileFunction();

}  // namespace beacon
