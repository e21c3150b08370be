#include "sql/arrays/archive_functions.h"

#include "common/text.h"
#include "scan/analysis.h"
#include "sql/arrays/arguments.h"
#include "sql/arrays/bridge.h"
#include "tables/row_format.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::FlatVector;
using duckdb::LogicalType;
using duckdb::unique_ptr;

// The files are listed when the query runs, so that binding it costs nothing.
struct ArchiveBinding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<ArchiveBinding>(*this); }
  bool SupportStatementCache() const override { return false; }

  Source source;
  bool force = false;
  uint64_t offset = 0;
  uint64_t limit = UINT64_MAX;
};

struct DatasetList final : duckdb::GlobalTableFunctionState {
  Listing listing;
  size_t next = 0;
};

unique_ptr<duckdb::FunctionData> BindDatasets(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  names = {"file_name", "file_format", "can_inspect", "can_partial_explore", "size", "last_modified"};
  types = {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::BOOLEAN,
           LogicalType::BOOLEAN, LogicalType::BIGINT,  LogicalType::TIMESTAMP};
  auto binding = duckdb::make_uniq<ArchiveBinding>();
  binding->source = WithDuckDbErrors([&] { return SourceOfArchive(context, input); });
  binding->source.is_also_listed = [](std::string_view path) { return RowFormatOfPath(path) != nullptr; };
  const duckdb::vector<duckdb::Value>& arguments = input.inputs;
  if (arguments.size() > 1 && !arguments[1].IsNull()) binding->offset = arguments[1].GetValue<uint64_t>();
  if (arguments.size() > 2 && !arguments[2].IsNull()) binding->limit = arguments[2].GetValue<uint64_t>();
  return binding;
}

unique_ptr<duckdb::GlobalTableFunctionState> StartDatasets(ClientContext& context,
                                                           duckdb::TableFunctionInitInput& input) {
  auto state = duckdb::make_uniq<DatasetList>();
  ContextRuntime runtime(context, ContextRuntime::Phase::kExecuting);
  state->listing = WithDuckDbErrors([&] { return input.bind_data->Cast<ArchiveBinding>().source.ListFiles(runtime); });
  state->next = input.bind_data->Cast<ArchiveBinding>().offset;
  return state;
}

void ReadDatasets(ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& binding = input.bind_data->Cast<ArchiveBinding>();
  auto& state = input.global_state->Cast<DatasetList>();
  const std::vector<FileInfo>& files = state.listing.files;
  size_t row = 0;
  for (; row < STANDARD_VECTOR_SIZE && state.next < files.size() && state.next - binding.offset < binding.limit;
       ++row) {
    const FileInfo& file = files[state.next++];
    const Format* of_arrays = FormatOfPath(file.path);
    const std::string_view format = of_arrays != nullptr ? of_arrays->name : RowFormatOfPath(file.path)->name;
    FlatVector::GetData<duckdb::string_t>(output.data[0])[row] =
        duckdb::StringVector::AddString(output.data[0], IsAscii(file.path) ? file.path : ToValidUtf8(file.path));
    FlatVector::GetData<duckdb::string_t>(output.data[1])[row] = {format.data(), static_cast<uint32_t>(format.size())};
    FlatVector::GetData<bool>(output.data[2])[row] = true;
    FlatVector::GetData<bool>(output.data[3])[row] = true;
    FlatVector::GetData<int64_t>(output.data[4])[row] = static_cast<int64_t>(file.size);
    FlatVector::GetData<duckdb::timestamp_t>(output.data[5])[row].value = file.modified_ns / 1000;
  }
  output.SetCardinality(row);
}

struct AnalysisState final : duckdb::GlobalTableFunctionState {
  AnalysisState(ClientContext& context, const ArchiveBinding& binding)
      : runtime(context, ContextRuntime::Phase::kExecuting), analysis(binding.source, binding.force, runtime) {}

  ContextRuntime runtime;
  Analysis analysis;
  bool has_reported = false;
};

unique_ptr<duckdb::FunctionData> BindAnalysis(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  names = {"analyzed", "up_to_date", "skipped"};
  types.assign(names.size(), LogicalType::BIGINT);
  auto binding = duckdb::make_uniq<ArchiveBinding>();
  binding->source = WithDuckDbErrors([&] { return SourceOfArchive(context, input); });
  const auto force = input.named_parameters.find("force");
  binding->force = force != input.named_parameters.end() && !force->second.IsNull() && force->second.GetValue<bool>();
  return binding;
}

unique_ptr<duckdb::GlobalTableFunctionState> StartAnalysis(ClientContext& context,
                                                           duckdb::TableFunctionInitInput& input) {
  return WithDuckDbErrors(
      [&] { return duckdb::make_uniq<AnalysisState>(context, input.bind_data->Cast<ArchiveBinding>()); });
}

void RunAnalysis(ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& state = input.global_state->Cast<AnalysisState>();
  while (WithDuckDbErrors([&] { return state.analysis.Step(); })) {
    if (PauseIfAllowed(input)) return;
  }
  if (std::exchange(state.has_reported, true)) return;
  const Analysis::Counts& counts = state.analysis.counts();
  size_t column = 0;
  for (const uint64_t count : {counts.analyzed, counts.up_to_date, counts.skipped}) {
    output.SetValue(column++, 0, duckdb::Value::UBIGINT(count));
  }
  output.SetCardinality(1);
}

}  // namespace

void RegisterArchiveFunctions(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(WithOptionalArguments({"list_datasets",
                                                 {LogicalType::ANY, LogicalType::BIGINT, LogicalType::BIGINT},
                                                 ReadDatasets,
                                                 BindDatasets,
                                                 StartDatasets}));
  duckdb::TableFunction analyze("analyze_files", {LogicalType::ANY}, RunAnalysis, BindAnalysis, StartAnalysis);
  analyze.named_parameters["force"] = LogicalType::BOOLEAN;
  analyze.table_scan_progress = [](ClientContext&, const duckdb::FunctionData*,
                                   const duckdb::GlobalTableFunctionState* state) {
    return 100 * state->Cast<AnalysisState>().analysis.progress();
  };
  loader.RegisterFunction(WithOptionalArguments(std::move(analyze)));
}

}  // namespace beacon
