#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/function/table_function.hpp"
#include "export/column.h"
#include "sql/bound_expression.h"

namespace beacon {

// A column of one file.
struct FileColumn {
  std::string name;          // Empty for one that is not to be shown.
  duckdb::LogicalType type;  // SQLNULL where the file has no value to tell it by.
  ColumnMeaning meaning;
  // For a query that uses the column: what to tell the user, and why it has to fail. Without the path.
  std::string notice;
  std::string problem;

  bool operator==(const FileColumn&) const = default;
};

// What binding has learnt of one file.
struct Inspection {
  virtual ~Inspection() = default;

  duckdb::OpenFileInfo file;  // Pinned.
  std::vector<std::string> notices;
  // Those of the file's reader, in its order. Files that have equal ones come to share them.
  std::shared_ptr<const std::vector<FileColumn>> columns;
};

// What is particular to one row format, with the options of one call. Thread-safe. Errors leave the path to the caller.
class RowSource {
 public:
  // The type that the table has for the file's n-th column.
  using TableType = std::function<duckdb::LogicalType(size_t n)>;

  virtual ~RowSource() = default;

  virtual std::unique_ptr<Inspection> Inspect(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
                                              const duckdb::OpenFileInfo& file) const = 0;

  virtual duckdb::shared_ptr<duckdb::BaseFileReader> Open(duckdb::ClientContext& context,
                                                          std::shared_ptr<const Inspection> inspection,
                                                          const TableType& table_type) const = 0;

  // What the reader gives for its n-th column, as the type that Inspect has named.
  virtual ExpressionPointer Decode(duckdb::ClientContext& /*context*/, const Inspection& /*inspection*/, size_t /*n*/,
                                   ExpressionPointer stored) const {
    return stored;
  }

  // Whether its readers apply filters themselves, and tell DuckDB statistics.
  virtual bool is_parquet() const { return false; }
};

// Takes the format's own options out of `input`. Null if the call has options that only DuckDB's own binding knows.
using MakeRowSource = std::shared_ptr<const RowSource> (*)(duckdb::ClientContext& context,
                                                           duckdb::TableFunctionBindInput& input);

std::shared_ptr<const RowSource> MakeParquetSource(duckdb::ClientContext& context,
                                                   duckdb::TableFunctionBindInput& input);
std::shared_ptr<const RowSource> MakeCsvSource(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input);
std::shared_ptr<const RowSource> MakeArrowSource(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input);
std::shared_ptr<const RowSource> MakeOdvSource(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input);

// For a call that DuckDB has bound by itself: tells the user what it has guessed of the dates in a CSV file.
void CheckDuckDbGuesses(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind);

}  // namespace beacon
