#include "sql/rows/row_reader.h"

#include "common/io_threads.h"
#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "sql/arrays/bridge.h"
#include "sql/statement_state.h"
#include "sql/store_file_system.h"
#include "storage/remote/remote_file.h"

namespace beacon {
namespace {

// They have left the cache again if there are many.
void FetchSmallFilesAfter(duckdb::idx_t number, const duckdb::MultiFileList& files) {
  duckdb::MultiFileListScanData next;
  files.InitializeScan(next);
  next.current_file_idx = number + 1;
  duckdb::OpenFileInfo file;
  for (size_t count = 0; count < kIoThreads && files.Scan(next, file); ++count) {
    const PinnedFile* pinned = PinnedFile::Of(file);
    if (pinned != nullptr && pinned->info.size <= RemoteFile::kSmallBytes)
      pinned->store->Open(pinned->info)->Prefetch(std::array{ByteRange{0, pinned->info.size}});
  }
}

// DuckDB fails to test the field of a struct that a file lacks, so that is done here. Null if no row can pass.
std::unique_ptr<duckdb::TableFilterSet> WithoutAbsentStructs(
    duckdb::ClientContext& context, const duckdb::TableFilterSet& filters,
    const duckdb::vector<duckdb::MultiFileColumnDefinition>& columns, const duckdb::vector<duckdb::ColumnIndex>& used,
    const duckdb::BaseFileReader& reader) {
  auto others = std::make_unique<duckdb::TableFilterSet>();
  for (const auto& [position, filter] : filters.filters) {
    const size_t n = used[position].GetPrimaryIndex();
    if (n >= columns.size() || columns[n].type.id() != duckdb::LogicalTypeId::STRUCT ||
        std::ranges::count(reader.columns, columns[n].name, &duckdb::MultiFileColumnDefinition::name) > 0) {
      others->filters.emplace(position, filter->Copy());
      continue;
    }
    const duckdb::BoundConstantExpression absent{duckdb::Value(columns[n].type)};
    const duckdb::Value passes =
        duckdb::ExpressionExecutor::EvaluateScalar(context, *filter->ToExpression(absent), true);
    if (passes.IsNull() || !passes.GetValue<bool>()) return nullptr;
  }
  return others;
}

}  // namespace

using duckdb::BoundReferenceExpression;
using duckdb::MultiFileColumnDefinition;

const RowTable* RowReader::TableOf(const duckdb::FunctionData* data) {
  const auto* bind = dynamic_cast<const duckdb::MultiFileBindData*>(data);
  const auto* reader = bind != nullptr ? dynamic_cast<const RowReader*>(bind->multi_file_reader.get()) : nullptr;
  return reader != nullptr ? reader->table_.get() : nullptr;
}

duckdb::shared_ptr<duckdb::MultiFileList> RowReader::CreateFileList(duckdb::ClientContext& /*context*/,
                                                                    const duckdb::vector<std::string>& paths,
                                                                    const duckdb::FileGlobInput& /*input*/) {
  return duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(
      duckdb::vector<duckdb::OpenFileInfo>(paths.begin(), paths.end()));
}

bool RowReader::Bind(duckdb::MultiFileOptions& /*options*/, duckdb::MultiFileList& /*files*/,
                     duckdb::vector<duckdb::LogicalType>& /*types*/, duckdb::vector<std::string>& /*names*/,
                     duckdb::MultiFileReaderBindData& /*data*/) {
  return true;
}

void RowReader::Adopt(duckdb::ClientContext& context, std::shared_ptr<const RowTable> table,
                      duckdb::MultiFileBindData& bind) {
  table_ = std::move(table);
  bind.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(table_->files());
  bind.types = table_->types();
  for (const Column& column : table_->columns()) bind.names.push_back(column.name);
  const std::vector<std::string> names = StatementState::Of(context).EngineNames(bind.names);
  bind.names.assign(names.begin(), names.end());
  bind.file_options.union_by_name = false;
  bind.file_options.AutoDetectHivePartitioning(*bind.file_list, context);
  MultiFileReader::BindOptions(bind.file_options, *bind.file_list, bind.types, bind.names, bind.reader_bind);
  bind.columns = MultiFileColumnDefinition::ColumnsFromNamesAndTypes(bind.names, bind.types);
  for (MultiFileColumnDefinition& column : bind.columns)
    column.default_expression = duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(column.type));
  if (!table_->source().is_parquet()) return;
  bind.initial_reader = Open(context, table_->files()[0].path);
  bind.interface->FinalizeBindData(bind);
}

duckdb::unique_ptr<duckdb::MultiFileReaderGlobalState> RowReader::InitializeGlobalState(
    duckdb::ClientContext& context, const duckdb::MultiFileOptions& /*options*/,
    const duckdb::MultiFileReaderBindData& /*data*/, const duckdb::MultiFileList& /*files*/,
    const duckdb::vector<MultiFileColumnDefinition>& /*columns*/, const duckdb::vector<duckdb::ColumnIndex>& used) {
  table_->CheckUseOf(context, used);
  return nullptr;
}

duckdb::shared_ptr<duckdb::BaseFileReader> RowReader::Open(duckdb::ClientContext& context,
                                                           const std::string& path) const {
  const std::shared_ptr<const Inspection>& inspection = table_->InspectionOf(path);
  const auto table_type = [&](size_t n) {
    const std::string& name = inspection->columns->at(n).name;
    return name.empty() ? duckdb::LogicalType(duckdb::LogicalType::VARCHAR) : table_->types()[table_->PositionOf(name)];
  };
  duckdb::shared_ptr<duckdb::BaseFileReader> reader;
  WithDuckDbErrors(
      [&] { NamingTheFile(path, [&] { reader = table_->source().Open(context, inspection, table_type); }); });
  return reader;
}

duckdb::shared_ptr<duckdb::BaseFileReader> RowReader::CreateReader(duckdb::ClientContext& context,
                                                                   duckdb::GlobalTableFunctionState& /*state*/,
                                                                   const duckdb::OpenFileInfo& file,
                                                                   duckdb::idx_t number,
                                                                   const duckdb::MultiFileBindData& bind) {
  if (PinnedFile::Of(file) != nullptr && PinnedFile::Of(file)->store->IsRemote(file.path))
    FetchSmallFilesAfter(number, *bind.file_list);
  return Open(context, file.path);
}

// DuckDB would turn `x > 1.5` into `x > 2` for a file that has integers. So it is told that the file has the table's
// types, and the conversions are put in afterwards.
duckdb::ReaderInitializeType RowReader::InitializeReader(duckdb::MultiFileReaderData& data,
                                                         const duckdb::MultiFileBindData& bind,
                                                         const duckdb::vector<MultiFileColumnDefinition>& columns,
                                                         const duckdb::vector<duckdb::ColumnIndex>& used,
                                                         duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                         duckdb::ClientContext& context,
                                                         duckdb::MultiFileGlobalState& state) {
  duckdb::BaseFileReader& reader = *data.reader;
  const Inspection& inspection = *table_->InspectionOf(reader.GetFileName());
  std::map<size_t, MultiFileColumnDefinition> stored;
  for (size_t n = 0; n < inspection.columns->size(); ++n) {
    const std::string& name = (*inspection.columns)[n].name;
    reader.columns[n].name = name;
    if (name.empty()) continue;
    const MultiFileColumnDefinition& wanted = columns[table_->PositionOf(name)];
    reader.columns[n].name = wanted.name;
    if (reader.columns[n].type != wanted.type) stored.emplace(n, std::exchange(reader.columns[n], wanted));
  }
  const auto others = filters ? WithoutAbsentStructs(context, *filters, columns, used, reader) : nullptr;
  if (filters && !others) return duckdb::ReaderInitializeType::SKIP_READING_FILE;
  const auto outcome = MultiFileReader::InitializeReader(data, bind, columns, used, others.get(), context, state);

  for (size_t slot = 0; slot < reader.column_indexes.size(); ++slot) {
    const size_t n = reader.column_indexes[slot].GetPrimaryIndex();
    if (!stored.contains(n)) continue;
    const auto converted = [&](size_t index) {
      auto value = table_->source().Decode(context, inspection, n,
                                           duckdb::make_uniq<BoundReferenceExpression>(stored.at(n).type, index));
      return BindCast(context, std::move(value), reader.columns[n].type);
    };
    reader.column_indexes[slot] = duckdb::ColumnIndex(n);
    if (table_->source().is_parquet()) {
      reader.expression_map[n] = converted(0);
      continue;
    }
    for (ExpressionPointer& value : data.expressions) {
      if (value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF &&
          value->Cast<BoundReferenceExpression>().index == slot)
        value = converted(slot);
    }
  }
  for (const auto& [n, column] : stored) reader.columns[n] = column;
  return outcome;
}

ExpressionPointer RowReader::GetConstantVirtualColumn(duckdb::MultiFileReaderData& data, duckdb::idx_t id,
                                                      const duckdb::LogicalType& type) {
  return id == kPathColumn ? BindConstant(data.reader->GetFileName())
                           : MultiFileReader::GetConstantVirtualColumn(data, id, type);
}

}  // namespace beacon
