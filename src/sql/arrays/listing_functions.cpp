#include "sql/arrays/listing_functions.h"

#include <format>

#include "common/text.h"
#include "formats/icechunk/repository.h"
#include "scan/analysis.h"
#include "scan/checks/checks.h"
#include "scan/grid_list.h"
#include "sql/arrays/arguments.h"
#include "sql/arrays/bridge.h"
#include "sql/known_rows.h"
#include "sql/output/arrow_type_name.h"
#include "sql/reader_options.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::unique_ptr;
using duckdb::Value;

unique_ptr<duckdb::FunctionData> BindSchema(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                            duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  const BoundCollection bound = WithDuckDbErrors([&] { return BindCollection(context, input); });
  WithDuckDbErrors([&] { bound.collection->CheckAllReadable(); });
  auto listing = KnownRows::OfSchema(types, names);
  for (const Column& column : bound.collection->columns()) {
    if (!column.is_hidden) listing->AddColumn(column.name, ArrowTypeName(ToLogicalType(column.type)));
  }
  return listing;
}

Value TextList(const std::vector<std::string>& texts) {
  return Value::LIST(LogicalType::VARCHAR, duckdb::vector<Value>(texts.begin(), texts.end()));
}

unique_ptr<duckdb::FunctionData> BindGrids(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                           duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  const LogicalType texts = LogicalType::LIST(LogicalType::VARCHAR);
  names = {"dimensions", "sizes", "rows", "variables", "is_default", "files"};
  types = {texts,
           LogicalType::LIST(LogicalType::BIGINT),
           LogicalType::HUGEINT,
           texts,
           LogicalType::BOOLEAN,
           LogicalType::BIGINT};
  ContextRuntime runtime(context);
  auto listing = duckdb::make_uniq<KnownRows>();
  WithDuckDbErrors([&] {
    for (const GridSummary& grid : ListGrids(SourceOfPaths(context, input.inputs[0]), runtime)) {
      duckdb::vector<Value> sizes;
      for (const uint64_t size : grid.sizes) sizes.push_back(Value::UBIGINT(size));
      listing->rows.push_back({TextList(grid.dimensions), Value::LIST(LogicalType::BIGINT, std::move(sizes)),
                               Value::UBIGINT(CellCount(grid.sizes)), TextList(grid.variables),
                               Value::BOOLEAN(grid.is_default), Value::UBIGINT(grid.files)});
    }
  });
  return listing;
}

unique_ptr<duckdb::FunctionData> BindIndex(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                           duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  names = {"file_name", "rows", "columns", "columns_with_ranges"};
  types = {LogicalType::VARCHAR, LogicalType::BIGINT, LogicalType::BIGINT, LogicalType::LIST(LogicalType::VARCHAR)};
  ContextRuntime runtime(context);
  auto listing = duckdb::make_uniq<KnownRows>();
  std::map<std::vector<std::string>, Value> lists;  // Copies of a Value share its elements.
  for (const IndexedFile& file :
       WithDuckDbErrors([&] { return ListIndexedFiles(SourceOfArchive(context, input), runtime); })) {
    const auto [list, is_new] = lists.try_emplace(file.columns_with_ranges);
    if (is_new) list->second = TextList(file.columns_with_ranges);
    listing->rows.push_back(
        {ToValidUtf8(file.path), Value::UBIGINT(file.rows), Value::UBIGINT(file.columns), list->second});
  }
  return listing;
}

unique_ptr<duckdb::FunctionData> BindHistory(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                             duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  const LogicalType texts = LogicalType::LIST(LogicalType::VARCHAR);
  names = {"snapshot", "parent", "timestamp", "message", "branches", "tags"};
  types = {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::TIMESTAMP_TZ, LogicalType::VARCHAR, texts, texts};
  auto listing = duckdb::make_uniq<KnownRows>();
  WithDuckDbErrors([&] {
    const Source source = SourceOfPaths(context, input.inputs[0]);
    const std::string folder = PlainFolder(source.paths.at(0));
    for (const icechunk::Commit& commit :
         WithErrorContext([&]() -> const std::string& { return folder; },
                          [&] { return icechunk::Repository(*source.store, folder).History(); })) {
      listing->rows.push_back({commit.id, commit.parent.empty() ? Value() : Value(commit.parent),
                               Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(commit.time_us)), commit.message,
                               TextList(commit.branches), TextList(commit.tags)});
    }
  });
  return listing;
}

unique_ptr<duckdb::FunctionData> BindChecks(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                            duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  names = {"file", "problem", "variable", "detail"};
  types.assign(names.size(), LogicalType::VARCHAR);
  const Value* reads_data = Option(input, "read_data");
  ContextRuntime runtime(context);
  auto listing = duckdb::make_uniq<KnownRows>();
  WithDuckDbErrors([&] {
    for (const ArchiveProblem& problem :
         CheckFiles(SourceAt(context, input, 0), reads_data != nullptr && reads_data->GetValue<bool>(), runtime)) {
      listing->rows.push_back({ToValidUtf8(problem.file), problem.kind,
                               problem.variable.empty() ? Value() : ToValidUtf8(problem.variable),
                               ToValidUtf8(problem.detail)});
    }
  });
  return listing;
}

}  // namespace

duckdb::TableFunction CheckFilesFunction() {
  duckdb::TableFunction function = KnownRows::Function("check_files", {LogicalType::ANY}, BindChecks);
  function.named_parameters = OptionsOfAnyFormat();
  function.named_parameters["read_data"] = LogicalType::BOOLEAN;
  return function;
}

duckdb::TableFunction IcechunkHistoryFunction() {
  return KnownRows::Function("icechunk_history", {LogicalType::VARCHAR}, BindHistory);
}

duckdb::TableFunctionSet SchemaFunction(const Format& format) {
  return WithReaderArguments(KnownRows::Function(std::format("read_{}_schema", format.name), {}, BindSchema), format);
}

duckdb::TableFunction ListGridsFunction() { return KnownRows::Function("list_grids", {LogicalType::ANY}, BindGrids); }

duckdb::TableFunctionSet FileIndexFunction() {
  return WithOptionalArguments(KnownRows::Function("file_index", {LogicalType::ANY}, BindIndex));
}

}  // namespace beacon
