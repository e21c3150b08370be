#include "sql/rows/row_functions.h"

#include "common/text.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "scan/read_ahead.h"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"
#include "sql/assigned_share.h"
#include "sql/known_rows.h"
#include "sql/names/case_marks.h"
#include "sql/output/arrow_type_name.h"
#include "sql/reader_options.h"
#include "sql/rows/batched_file.h"
#include "sql/rows/row_reader.h"
#include "sql/rows/statistics.h"
#include "sql/statement_state.h"
#include "sql/store_file_system.h"
#include "storage/glob.h"
#include "tables/row_format.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::LogicalType;
using duckdb::TableFunction;
using duckdb::unique_ptr;

struct RowFunction final : duckdb::TableFunctionInfo {
  RowFunction(const RowFormat& format, MakeRowSource make_source, duckdb::table_function_bind_t base_bind)
      : format(format), make_source(make_source), base_bind(base_bind) {}

  const RowFormat& format;
  MakeRowSource make_source;
  duckdb::table_function_bind_t base_bind;
};

unique_ptr<duckdb::MultiFileReader> MakeReader(const TableFunction& /*function*/) {
  return duckdb::make_uniq<RowReader>();
}

std::vector<duckdb::OpenFileInfo> ListFiles(ClientContext& context, const RowFormat& format,
                                            const duckdb::Value& paths) {
  ContextRuntime runtime(context);
  const std::shared_ptr<const Store>& store = StatementState::Of(context).store();
  const Source source{.store = store, .paths = Strings(paths, "the path")};
  const std::vector<std::string> extensions(format.extensions.begin(), format.extensions.end());
  const DatasetFinder finder{
      .description = std::format("{} files ({})", format.name, Join(extensions, ", ")),
      .accepts_file = [&](const FileInfo& file) { return HasEnding(file.path, format.extensions); },
      .check_cancelled = [&] { runtime.CheckCancelled(); },
      .parallel = ParallelOnFiles(IsRemote(source), runtime)};
  std::vector<duckdb::OpenFileInfo> files;
  for (FileInfo& info : ExpandPaths(*store, source.paths, finder))
    files.push_back(PinnedFile::Make(store, std::move(info)));
  return files;
}

unique_ptr<FunctionData> BindTable(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                   duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  const auto& function = input.info->Cast<RowFunction>();
  const OwnerScope scope(context, input);
  const std::string key = scope.KeyPrefix() + KeyOf(function.format.name, input);
  const bool skips_unreadable = SkipsUnreadable(input);
  input.named_parameters.erase("on_error");
  std::shared_ptr<const RowSource> source = function.make_source(context, input);
  input.table_function.get_multi_file_reader = source ? MakeReader : nullptr;
  unique_ptr<FunctionData> data = function.base_bind(context, input, types, names);
  auto& bind = data->Cast<duckdb::MultiFileBindData>();
  if (!source) {
    bind.file_list->GetTotalFileCount();  // Later, the files would be listed with other rights.
    CheckDuckDbGuesses(context, bind);
    return data;
  }
  std::shared_ptr<const RowTable>& table = StatementState::Of(context).row_tables[key];
  if (const std::string* share = AssignedShare::Of(context); share != nullptr && !table)
    table = RowTable::OfShare(context, bind, source, *share);
  if (!table)
    table = std::make_shared<RowTable>(context, bind, std::move(source),
                                       ListFiles(context, function.format, input.inputs[0]), skips_unreadable);
  bind.multi_file_reader->Cast<RowReader>().Adopt(context, table, bind);
  types = bind.types;
  names = bind.names;
  return data;
}

unique_ptr<FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                              duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  return WithDuckDbErrors([&] { return BindTable(context, input, types, names); });
}

unique_ptr<FunctionData> BindSchema(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                    duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  duckdb::vector<LogicalType> column_types;
  duckdb::vector<std::string> column_names;
  Bind(context, input, column_types, column_names);
  auto schema = KnownRows::OfSchema(types, names);
  for (size_t i = 0; i < column_names.size(); ++i)
    schema->AddColumn(WithoutMarks(column_names[i]), ArrowTypeName(column_types[i]));
  return schema;
}

duckdb::virtual_column_map_t HiddenColumns(ClientContext& context, duckdb::optional_ptr<FunctionData> data) {
  auto& bind = data->Cast<duckdb::MultiFileBindData>();
  duckdb::virtual_column_map_t columns = BatchedFileFunction().get_virtual_columns(context, data);
  if (RowReader::TableOf(&bind) != nullptr)
    columns.emplace(RowReader::kPathColumn, duckdb::TableColumn("_file", LogicalType::VARCHAR));
  return bind.virtual_columns = columns;
}

// DuckDB then copies no plan that has the scan. A copy would list the files again, with other rights.
void RefuseToSerialize(duckdb::Serializer& /*serializer*/, duckdb::optional_ptr<FunctionData> /*data*/,
                       const TableFunction& /*function*/) {
  throw duckdb::NotImplementedException("a scan of files cannot be serialised");
}

unique_ptr<FunctionData> RefuseToDeserialize(duckdb::Deserializer& /*deserializer*/, TableFunction& /*function*/) {
  throw duckdb::NotImplementedException("a scan of files cannot be deserialised");
}

// `base` is one of DuckDB's functions for many files. `positional` are the arguments that may follow the paths.
duckdb::TableFunctionSet Overloads(const std::string& name, TableFunction base,
                                   const duckdb::vector<LogicalType>& positional) {
  duckdb::TableFunctionSet set(name);
  base.name = name;
  for (const LogicalType& paths : {LogicalType(LogicalType::VARCHAR), LogicalType::LIST(LogicalType::VARCHAR)}) {
    base.arguments = {paths};
    set.AddFunction(base);
    for (const LogicalType& argument : positional) {
      base.arguments.push_back(argument);
      set.AddFunction(base);
    }
  }
  return set;
}

struct Reader {
  std::string_view format;
  MakeRowSource make_source;
  TableFunction base;
  duckdb::named_parameter_type_map_t options;
  duckdb::vector<LogicalType> positional;
  std::vector<std::string> replaced;  // DuckDB's own names for it.
};

void Register(duckdb::ExtensionLoader& loader, Reader reader) {
  const RowFormat& format = *std::ranges::find(RowFormats(), reader.format, &RowFormat::name);
  TableFunction& function = reader.base;
  function.function_info = duckdb::make_shared_ptr<RowFunction>(format, reader.make_source, function.bind);
  function.bind = Bind;
  function.get_virtual_columns = HiddenColumns;
  KeepSoundStatistics(function);
  function.serialize = RefuseToSerialize;
  function.deserialize = RefuseToDeserialize;
  function.type_pushdown = nullptr;
  function.named_parameters["on_error"] = LogicalType::VARCHAR;
  function.named_parameters.merge(reader.options);
  for (const std::string& name : reader.replaced)
    loader.GetTableFunction(name).functions = Overloads(name, function, reader.positional);
  if (reader.replaced.empty())
    loader.RegisterFunction(Overloads(std::string(format.function), function, reader.positional));

  TableFunction schema = KnownRows::Function("", {}, BindSchema);
  schema.function_info = function.function_info;
  schema.named_parameters = function.named_parameters;
  loader.RegisterFunction(Overloads(std::format("{}_schema", format.function), schema, reader.positional));
}

}  // namespace

void RegisterRowFunctions(duckdb::ExtensionLoader& loader) {
  const TableFunction parquet = loader.GetTableFunction("read_parquet").functions.functions[0];
  const TableFunction csv = loader.GetTableFunction("read_csv").functions.functions[0];
  const LogicalType text = LogicalType::VARCHAR;
  const duckdb::named_parameter_type_map_t text_options{{"delimiter", text},
                                                        {"infer_records", LogicalType::BIGINT},
                                                        {"decimal_separator", text},
                                                        {"dateformat", text},
                                                        {"encoding", text}};
  duckdb::named_parameter_type_map_t odv_options = text_options;
  odv_options["units"] = LogicalType::ANY;
  Register(loader, {"parquet", MakeParquetSource, parquet, {}, {}, {"read_parquet", "parquet_scan"}});
  Register(loader, {"geoparquet", MakeParquetSource, parquet});
  Register(loader,
           {"csv", MakeCsvSource, csv, text_options, {text, LogicalType::BIGINT}, {"read_csv", "read_csv_auto"}});
  Register(loader, {"arrow", MakeArrowSource, BatchedFileFunction()});
  Register(loader, {"odv", MakeOdvSource, BatchedFileFunction(), odv_options});
}

}  // namespace beacon
