#include "sql/exports/export_function.h"

#include <mutex>

#include "common/text.h"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/parser/parsed_data/copy_info.hpp"
#include "sql/arrays/bridge.h"
#include "sql/exports/geoparquet.h"
#include "sql/rows/row_table.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::ColumnDataCollection;
using duckdb::FunctionData;
using duckdb::GlobalFunctionData;
using duckdb::unique_ptr;

struct Binding final : duckdb::TableFunctionData {
  explicit Binding(duckdb::shared_ptr<duckdb::CopyFunctionInfo> shared) : shared(std::move(shared)) {}
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<Binding>(shared); }
  const ExportInfo& info() const { return shared->Cast<ExportInfo>(); }

  duckdb::shared_ptr<duckdb::CopyFunctionInfo> shared;
};

struct Output final : GlobalFunctionData {
  void Do(const std::function<void()>& work) const {
    WithDuckDbErrors([&] { NamingTheFile(path, work); });
  }

  duckdb::shared_ptr<duckdb::CopyFunctionInfo> info;  // Outlives the file.
  std::string path;
  std::unique_ptr<ExportFile> file;
  std::mutex appending;
};

struct Pending final : duckdb::LocalFunctionData {
  unique_ptr<ColumnDataCollection> rows;
};

struct Prepared final : duckdb::PreparedBatchData {
  unique_ptr<PreparedBatchData> batch;  // Null for no rows.
};

unique_ptr<FunctionData> Bind(ClientContext& /*context*/, duckdb::CopyFunctionBindInput& input,
                              const duckdb::vector<std::string>& /*names*/,
                              const duckdb::vector<duckdb::LogicalType>& /*types*/) {
  auto binding = duckdb::make_uniq<Binding>(input.function_info);
  const ExportFormat& format = binding->info().format;
  for (const auto& [name, values] : input.info.options) {
    if (std::ranges::count(format.options, duckdb::StringUtil::Lower(name)) > 0) continue;
    throw duckdb::InvalidInputException("%s has no option '%s'; its options are: %s", input.info.format, name,
                                        Join(format.options, ", "));
  }
  return binding;
}

unique_ptr<GlobalFunctionData> Create(ClientContext& context, FunctionData& data, const std::string& path) {
  const auto& binding = data.Cast<Binding>();
  auto output = duckdb::make_uniq<Output>();
  output->info = binding.shared;
  output->path = path;
  output->Do([&] { output->file = binding.info().format.create(context, binding.info().request, path); });
  return output;
}

duckdb::idx_t BatchRows(ClientContext& /*context*/, FunctionData& data) {
  constexpr size_t kBatchValues = 1 << 20;
  return std::clamp<size_t>(kBatchValues / std::max<size_t>(data.Cast<Binding>().info().request.types.size(), 1),
                            STANDARD_VECTOR_SIZE, size_t{64} * STANDARD_VECTOR_SIZE);
}

unique_ptr<duckdb::PreparedBatchData> Prepare(ClientContext& context, FunctionData& /*data*/, GlobalFunctionData& state,
                                              unique_ptr<ColumnDataCollection> rows) {
  const auto& output = state.Cast<Output>();
  auto prepared = duckdb::make_uniq<Prepared>();
  if (rows && rows->Count() > 0) output.Do([&] { prepared->batch = output.file->Prepare(context, *rows); });
  return prepared;
}

void Append(ClientContext& /*context*/, FunctionData& /*data*/, GlobalFunctionData& state,
            duckdb::PreparedBatchData& prepared) {
  auto& output = state.Cast<Output>();
  const std::scoped_lock lock(output.appending);
  if (const auto& batch = prepared.Cast<Prepared>().batch) output.Do([&] { output.file->Append(*batch); });
}

void Flush(duckdb::ExecutionContext& context, FunctionData& data, GlobalFunctionData& state,
           duckdb::LocalFunctionData& local) {
  Append(context.client, data, state, *Prepare(context.client, data, state, std::move(local.Cast<Pending>().rows)));
}

void Sink(duckdb::ExecutionContext& context, FunctionData& data, GlobalFunctionData& state,
          duckdb::LocalFunctionData& local, duckdb::DataChunk& chunk) {
  unique_ptr<ColumnDataCollection>& rows = local.Cast<Pending>().rows;
  if (!rows)
    rows = duckdb::make_uniq<ColumnDataCollection>(duckdb::BufferAllocator::Get(context.client), chunk.GetTypes());
  rows->Append(chunk);
  if (rows->Count() >= BatchRows(context.client, data)) Flush(context, data, state, local);
}

void Finish(ClientContext& context, FunctionData& /*data*/, GlobalFunctionData& state) {
  const auto& output = state.Cast<Output>();
  output.Do([&] { output.file->Finish(context); });
}

duckdb::CopyFunctionExecutionMode Mode(bool keeps_order, bool has_batch_numbers) {
  using enum duckdb::CopyFunctionExecutionMode;
  if (!keeps_order) return PARALLEL_COPY_TO_FILE;
  return has_batch_numbers ? BATCH_COPY_TO_FILE : REGULAR_COPY_TO_FILE;
}

void Register(duckdb::ExtensionLoader& loader, const ExportFormat& format) {
  for (const std::string& name : format.names) {
    duckdb::CopyFunction function(name);
    function.extension = format.names[0];
    function.function_info = duckdb::make_shared_ptr<ExportInfo>(format);
    function.copy_to_bind = Bind;
    function.copy_to_initialize_global = Create;
    function.copy_to_initialize_local = [](duckdb::ExecutionContext&,
                                           FunctionData&) -> unique_ptr<duckdb::LocalFunctionData> {
      return duckdb::make_uniq<Pending>();
    };
    function.copy_to_sink = Sink;
    function.copy_to_combine = Flush;
    function.copy_to_finalize = Finish;
    function.execution_mode = Mode;
    function.desired_batch_size = BatchRows;
    function.prepare_batch = Prepare;
    function.flush_batch = Append;
    loader.RegisterFunction(std::move(function));
  }
}

}  // namespace

void RegisterExports(duckdb::ExtensionLoader& loader) {
  for (const ExportFormat& format : ArrayExportFormats()) Register(loader, format);
  for (const ExportFormat& format : RowExportFormats()) Register(loader, format);
  RegisterGeoParquet(loader);
}

}  // namespace beacon
