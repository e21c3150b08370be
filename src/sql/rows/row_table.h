#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "scan/merge.h"
#include "sql/rows/row_source.h"

namespace beacon {

// Many files of rows as one table: their columns merge by exact name, and their types widen without loss. Immutable.
class RowTable {
 public:
  // Inspects the files in parallel. With `skips_unreadable`, those that fail are left out.
  RowTable(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
           std::shared_ptr<const RowSource> source, const std::vector<duckdb::OpenFileInfo>& files,
           bool skips_unreadable);

  // Some files of another table, with the columns of all of it. `share` is its EncodeColumns(), and then the files.
  static std::shared_ptr<const RowTable> OfShare(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
                                                 std::shared_ptr<const RowSource> source, std::string_view share);
  std::string EncodeColumns() const;

  // For a query that uses these: gives their notices, and throws if one cannot be read.
  void CheckUseOf(duckdb::ClientContext& context, const duckdb::vector<duckdb::ColumnIndex>& used) const;

  const RowSource& source() const { return *source_; }
  const duckdb::vector<duckdb::OpenFileInfo>& files() const { return files_; }
  const std::shared_ptr<const Inspection>& InspectionOf(const std::string& path) const { return inspections_.at(path); }

  // These three are by column.
  const std::vector<Column>& columns() const { return columns_; }
  const duckdb::vector<duckdb::LogicalType>& types() const { return types_; }
  const std::vector<ColumnMeaning>& meanings() const { return meanings_; }
  size_t PositionOf(const std::string& name) const { return positions_.at(name); }

 private:
  void Merge(duckdb::ClientContext& context);

  std::shared_ptr<const RowSource> source_;
  duckdb::vector<duckdb::OpenFileInfo> files_;
  std::unordered_map<std::string, std::shared_ptr<const Inspection>> inspections_;
  std::vector<Column> columns_;
  duckdb::vector<duckdb::LogicalType> types_;
  std::vector<ColumnMeaning> meanings_;
  std::unordered_map<std::string, size_t> positions_;
};

// Runs `work`, and gives any failure of it, but for a cancellation, as an Error that names the file once.
void NamingTheFile(const std::string& path, const std::function<void()>& work);

}  // namespace beacon
