#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "duckdb/function/copy_function.hpp"
#include "export/column.h"
#include "tables/arrow_library.h"

namespace beacon {

// What one COPY is to write.
struct ExportRequest {
  std::vector<ExportColumn> columns;
  duckdb::vector<duckdb::LogicalType> types;  // As the rows come.
  duckdb::case_insensitive_map_t<duckdb::vector<duckdb::Value>> options;
  std::string history;
  bool is_partitioned = false;

  // "" if it is not given.
  std::string Text(const std::string& option) const;

  // The values of an option, from a list too.
  std::vector<std::string> Texts(const std::string& option) const;

  // `option` is for the message.
  size_t ColumnNamed(std::string_view name, const std::string& option) const;

  // The columns that an option names: in a list, in parentheses, or in one string between commas.
  std::vector<size_t> ColumnsOf(const std::string& option) const;

  SchemaNotes Notes() const;

  // The caller must release it.
  void ExportSchema(duckdb::ClientContext& context, ArrowSchema& out) const;
};

// One output of a format that DuckDB lacks. Errors leave the path to the caller.
class ExportFile {
 public:
  virtual ~ExportFile() = default;

  // On any thread, for rows that are not empty.
  virtual duckdb::unique_ptr<duckdb::PreparedBatchData> Prepare(duckdb::ClientContext& context,
                                                                duckdb::ColumnDataCollection& rows) = 0;

  // In the order of the rows, on one thread at a time.
  virtual void Append(duckdb::PreparedBatchData& batch) = 0;

  virtual void Finish(duckdb::ClientContext& context) = 0;
};

struct ExportFormat {
  std::vector<std::string> names;  // Which are endings of files as well.
  std::vector<std::string> options;
  // The type in which it takes a column.
  duckdb::LogicalType (*type_of)(const duckdb::LogicalType& type);
  // `request` outlives the file.
  std::unique_ptr<ExportFile> (*create)(duckdb::ClientContext& context, const ExportRequest& request,
                                        const std::string& path);
};

std::vector<ExportFormat> ArrayExportFormats();
std::vector<ExportFormat> RowExportFormats();

// The type in which arrays hold a column, and the column as they see it.
duckdb::LogicalType ArrayTypeOf(const duckdb::LogicalType& type);
ExportColumn DescribeForExport(std::string name, const duckdb::LogicalType& type, ColumnMeaning meaning);

// Where on the local disk to write what is to be at `path` when the statement has succeeded.
std::string StageFile(duckdb::ClientContext& context, const std::string& path);

}  // namespace beacon
