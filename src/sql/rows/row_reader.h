#pragma once

#include <memory>

#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "sql/rows/row_table.h"

namespace beacon {

// Puts a RowTable in the place of DuckDB's own rules for many files, which take the first file's types, and take `T`
// and `t` for one column. DuckDB still schedules the files, and adds the columns of partition folders.
class RowReader final : public duckdb::MultiFileReader {
 public:
  static constexpr duckdb::column_t kPathColumn = COLUMN_IDENTIFIER_FILE_INDEX + 100;

  // Null unless `data` is the binding of a RowTable.
  static const RowTable* TableOf(const duckdb::FunctionData* data);

  // DuckDB binds first, to parse its options, and touches no file. This completes that binding.
  void Adopt(duckdb::ClientContext& context, std::shared_ptr<const RowTable> table, duckdb::MultiFileBindData& bind);

  using MultiFileReader::CreateFileList;
  using MultiFileReader::CreateReader;

  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext& context,
                                                           const duckdb::vector<std::string>& paths,
                                                           const duckdb::FileGlobInput& input) override;
  bool Bind(duckdb::MultiFileOptions& options, duckdb::MultiFileList& files, duckdb::vector<duckdb::LogicalType>& types,
            duckdb::vector<std::string>& names, duckdb::MultiFileReaderBindData& data) override;
  void BindOptions(duckdb::MultiFileOptions& /*options*/, duckdb::MultiFileList& /*files*/,
                   duckdb::vector<duckdb::LogicalType>& /*types*/, duckdb::vector<std::string>& /*names*/,
                   duckdb::MultiFileReaderBindData& /*data*/) override {}

  duckdb::unique_ptr<duckdb::MultiFileReaderGlobalState> InitializeGlobalState(
      duckdb::ClientContext& context, const duckdb::MultiFileOptions& options,
      const duckdb::MultiFileReaderBindData& data, const duckdb::MultiFileList& files,
      const duckdb::vector<duckdb::MultiFileColumnDefinition>& columns,
      const duckdb::vector<duckdb::ColumnIndex>& used) override;
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(duckdb::ClientContext& context,
                                                          duckdb::GlobalTableFunctionState& state,
                                                          const duckdb::OpenFileInfo& file, duckdb::idx_t number,
                                                          const duckdb::MultiFileBindData& bind) override;
  duckdb::ReaderInitializeType InitializeReader(duckdb::MultiFileReaderData& data,
                                                const duckdb::MultiFileBindData& bind,
                                                const duckdb::vector<duckdb::MultiFileColumnDefinition>& columns,
                                                const duckdb::vector<duckdb::ColumnIndex>& used,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                duckdb::ClientContext& context,
                                                duckdb::MultiFileGlobalState& state) override;
  ExpressionPointer GetConstantVirtualColumn(duckdb::MultiFileReaderData& data, duckdb::idx_t id,
                                             const duckdb::LogicalType& type) override;
  duckdb::unique_ptr<MultiFileReader> Copy() const override { return duckdb::make_uniq<RowReader>(*this); }

 private:
  duckdb::shared_ptr<duckdb::BaseFileReader> Open(duckdb::ClientContext& context, const std::string& path) const;

  std::shared_ptr<const RowTable> table_;
};

}  // namespace beacon
