#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "duckdb/function/table_function.hpp"
#include "sql/rows/row_source.h"
#include "tables/text/survey.h"
#include "tables/text/text_stream.h"

// What the readers of CSV and ODV share.
namespace beacon {

// Reads the options that both have. False if one of them has a value that only DuckDB's own reader knows.
bool ReadTextOptions(const duckdb::TableFunctionBindInput& input, TextOptions& options, std::string& encoding);

// The text of one file, decompressed and in UTF-8, for an inspection and then for scans. Thread-safe.
class TextFile {
 public:
  TextFile(duckdb::OpenFileInfo file, std::string encoding) : file_(std::move(file)), encoding_(std::move(encoding)) {}

  // A pipe can be read just once after it has been inspected: what the inspection took is kept for that.
  TextStream OpenToInspect(duckdb::ClientContext& context);
  TextStream Open(duckdb::ClientContext& context);

  bool is_pipe() const;

 private:
  duckdb::OpenFileInfo file_;
  std::string encoding_;
  std::mutex mutex_;
  std::string inspected_;
  TextStream rest_;
};

duckdb::LogicalType TypeOf(CellKind kind);

// The kind of cell from which a value of `type` is best read.
CellKind KindOf(const duckdb::LogicalType& type);

// How a file reads a column to which the table has given `table_type`: as its very text, if that is text.
TextColumn AdaptedTo(const duckdb::LogicalType& table_type, TextColumn column);

// Sets the rows of `out`, whose type suits the column, from cells that are not text. Returns the first that does not
// fit.
std::optional<size_t> ConvertCells(std::span<const std::string_view> cells, const TextColumn& column,
                                   duckdb::Vector& out);

}  // namespace beacon
