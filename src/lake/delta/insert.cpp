#include "lake/delta/insert.h"

#include <map>
#include <mutex>

#include "common/local_file.h"
#include "common/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/parser/parsed_data/copy_info.hpp"
#include "lake/delta/commit.h"
#include "lake/open_tables.h"
#include "sql/arrays/bridge.h"
#include "sql/bound_expression.h"
#include "sql/names/case_marks.h"
#include "sql/statement_state.h"
#include "sql/statements/delta_insert.h"
#include "storage/url.h"

namespace beacon::lake::delta {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::ExecutionContext;
using duckdb::FunctionData;
using duckdb::LogicalTypeId;
using duckdb::unique_ptr;
using duckdb::Value;
using Options = duckdb::case_insensitive_map_t<duckdb::vector<Value>>;

constexpr size_t kMostOpenFiles = 100;  // For each thread.
constexpr size_t kRowsAFile = 8 << 20;
constexpr size_t kLongestFolderName = 200;

struct Binding final : duckdb::TableFunctionData {
  std::shared_ptr<const Table> table;
  duckdb::vector<duckdb::column_t> stored_columns;
  const duckdb::CopyFunction* parquet = nullptr;
  unique_ptr<FunctionData> parquet_binding;
};

struct Output {
  WrittenFile file;
  unique_ptr<duckdb::GlobalFunctionData> writer;
  unique_ptr<duckdb::LocalFunctionData> buffer;
  size_t rows = 0;
};

struct Insertion final : duckdb::GlobalFunctionData {
  std::mutex mutex;
  std::vector<WrittenFile> files;
};

struct ThreadOutputs final : duckdb::LocalFunctionData {
  std::map<std::string, Output> by_partition;
};

std::shared_ptr<const Table> TableOf(ClientContext& context, const Options& options) {
  if (!options.contains("table") || options.at("table").empty()) throw Error("write to a Delta table with INSERT INTO");
  auto table = std::static_pointer_cast<const Table>(
      OpenTable(context, TableFormat::kDelta, options.at("table")[0].ToString(), Value()));
  table->CheckCanAppend();
  return table;
}

duckdb::vector<ExpressionPointer> InTableOrder(duckdb::CopyToSelectInput& input) {
  const std::shared_ptr<const Table> table = TableOf(input.context, input.options);
  std::vector<std::string> names;
  if (input.options.contains("columns")) {
    for (const Value& name : input.options.at("columns")) names.push_back(name.ToString());
  } else if (input.options.contains("by_name")) {
    for (const ExpressionPointer& column : input.select_list) names.push_back(WithoutMarks(column->GetName()));
  } else {
    for (const Field& field : table->fields) names.push_back(field.name);
  }
  if (names.size() != input.select_list.size())
    throw Error("the INSERT has {} values for {} columns", input.select_list.size(), names.size());
  duckdb::vector<ExpressionPointer> columns(table->fields.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t place = std::ranges::find(table->fields, AsciiLower(names[i]),
                                           [](const Field& field) { return AsciiLower(field.name); }) -
                         table->fields.begin();
    if (place == columns.size()) throw Error("{}: it has no column '{}'", table->root, names[i]);
    if (columns[place]) throw Error("the INSERT names '{}' twice", names[i]);
    columns[place] = std::move(input.select_list[i]);
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i] =
        BindCast(input.context, columns[i] ? std::move(columns[i]) : BindConstant(Value()), table->fields[i].type);
    columns[i]->SetAlias(table->fields[i].name);
  }
  return columns;
}

unique_ptr<FunctionData> Bind(ClientContext& context, duckdb::CopyFunctionBindInput& input,
                              const duckdb::vector<std::string>& /*names*/,
                              const duckdb::vector<duckdb::LogicalType>& /*types*/) {
  auto binding = duckdb::make_uniq<Binding>();
  binding->table = WithDuckDbErrors([&] { return TableOf(context, input.info.options); });
  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  for (size_t i = 0; i < binding->table->fields.size(); ++i) {
    if (std::ranges::count(binding->table->partition_columns, i) > 0) continue;
    binding->stored_columns.push_back(i);
    names.push_back(binding->table->fields[i].name);
    types.push_back(binding->table->fields[i].type);
  }
  binding->parquet =
      &duckdb::Catalog::GetEntry<duckdb::CopyFunctionCatalogEntry>(context, SYSTEM_CATALOG, DEFAULT_SCHEMA, "parquet")
           .function;
  const duckdb::CopyInfo defaults;
  duckdb::CopyFunctionBindInput parquet_input(defaults);
  binding->parquet_binding = binding->parquet->copy_to_bind(context, parquet_input, names, types);
  return binding;
}

bool HasRequiredPart(const Field& field) {
  const bool is_map = field.type.id() == LogicalTypeId::MAP;  // Whose keys are never NULL.
  return std::ranges::any_of(std::span(field.children).subspan(is_map ? 1 : 0),
                             [](const Field& part) { return part.is_required || HasRequiredPart(part); });
}

void CheckNotNull(const Value& value, const Field& field) {
  if (value.IsNull() && field.is_required) throw Error("'{}' cannot be NULL", field.name);
  if (value.IsNull() || field.children.empty()) return;
  const auto check_members = [&](const Value& record) {
    for (size_t i = 0; i < field.children.size(); ++i)
      CheckNotNull(duckdb::StructValue::GetChildren(record)[i], field.children[i]);
  };
  if (field.type.id() == LogicalTypeId::STRUCT) check_members(value);
  if (field.type.id() == LogicalTypeId::MAP) std::ranges::for_each(duckdb::MapValue::GetChildren(value), check_members);
  if (field.type.id() != LogicalTypeId::LIST) return;
  for (const Value& item : duckdb::ListValue::GetChildren(value)) CheckNotNull(item, field.children[0]);
}

void Close(ExecutionContext& context, const Binding& binding, Output& output, Insertion& insertion) {
  binding.parquet->copy_to_combine(context, *binding.parquet_binding, *output.writer, *output.buffer);
  binding.parquet->copy_to_finalize(context.client, *binding.parquet_binding, *output.writer);
  const std::scoped_lock lock(insertion.mutex);
  insertion.files.push_back(std::move(output.file));
}

void CloseAll(ExecutionContext& context, FunctionData& data, duckdb::GlobalFunctionData& insertion,
              duckdb::LocalFunctionData& thread) {
  auto& outputs = thread.Cast<ThreadOutputs>().by_partition;
  for (auto& [key, output] : outputs) Close(context, data.Cast<Binding>(), output, insertion.Cast<Insertion>());
  outputs.clear();
}

// The folders are only for people: readers take the values from the log.
void Open(ExecutionContext& context, const Binding& binding, DataChunk& rows, Output& output) {
  const Table& table = *binding.table;
  for (const size_t column : table.partition_columns) {
    const auto& text =
        output.file.partition_values.emplace_back(PartitionText(rows.GetValue(column, 0), table.fields[column]));
    const std::string folder =
        PercentEncoded(table.fields[column].name) + '=' + PercentEncoded(text.value_or("__HIVE_DEFAULT_PARTITION__"));
    output.file.path += folder.size() <= kLongestFolderName ? folder + '/' : "";
  }
  output.file.path += std::format("part-{}.snappy.parquet", RandomName());
  output.writer = binding.parquet->copy_to_initialize_global(context.client, *binding.parquet_binding,
                                                             JoinPath(table.root, output.file.path));
  binding.parquet->copy_to_get_written_statistics(context.client, *binding.parquet_binding, *output.writer,
                                                  output.file.statistics);
  output.buffer = binding.parquet->copy_to_initialize_local(context, *binding.parquet_binding);
}

std::map<std::string, std::vector<duckdb::sel_t>> RowsByPartition(const Table& table, DataChunk& rows) {
  if (table.partition_columns.empty()) return {{}};
  DataChunk columns;
  for (const size_t column : table.partition_columns) columns.data.emplace_back(rows.data[column]);
  columns.SetCardinality(rows.size());
  duckdb::Vector keys(duckdb::LogicalType::BLOB);
  DeletedKeys::Encode(columns, keys);
  std::map<std::string, std::vector<duckdb::sel_t>> partitions;
  for (size_t row = 0; row < rows.size(); ++row)
    partitions[duckdb::FlatVector::GetData<duckdb::string_t>(keys)[row].GetString()].push_back(row);
  return partitions;
}

void Write(ExecutionContext& context, FunctionData& data, duckdb::GlobalFunctionData& insertion,
           duckdb::LocalFunctionData& thread, DataChunk& rows) {
  const auto& binding = data.Cast<Binding>();
  const std::vector<Field>& fields = binding.table->fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].is_required && duckdb::VectorOperations::HasNull(rows.data[i], rows.size()))
      CheckNotNull(Value(), fields[i]);
    for (size_t row = 0, count = HasRequiredPart(fields[i]) ? rows.size() : 0; row < count; ++row)
      CheckNotNull(rows.GetValue(i, row), fields[i]);
  }
  auto& outputs = thread.Cast<ThreadOutputs>().by_partition;
  for (auto& [key, numbers] : RowsByPartition(*binding.table, rows)) {
    DataChunk part;
    part.InitializeEmpty(rows.GetTypes());
    part.Reference(rows);
    if (!numbers.empty()) part.Slice(duckdb::SelectionVector(numbers.data()), numbers.size());
    if (outputs.size() == kMostOpenFiles && !outputs.contains(key)) CloseAll(context, data, insertion, thread);
    Output& output = outputs[key];
    if (!output.writer) Open(context, binding, part, output);
    DataChunk stored;
    for (const duckdb::column_t column : binding.stored_columns) stored.data.emplace_back(part.data[column]);
    stored.SetCardinality(part.size());
    binding.parquet->copy_to_sink(context, *binding.parquet_binding, *output.writer, *output.buffer, stored);
    output.rows += part.size();
    if (output.rows < kRowsAFile) continue;
    Close(context, binding, output, insertion.Cast<Insertion>());
    outputs.erase(key);
  }
}

// No reader sees the files until the log names them.
void Finish(ClientContext& context, FunctionData& data, duckdb::GlobalFunctionData& insertion) {
  WithDuckDbErrors([&] {
    StatementState::Of(context).writes.Publish();
    if (!insertion.Cast<Insertion>().files.empty())
      CommitAppend(context, *data.Cast<Binding>().table, insertion.Cast<Insertion>().files);
  });
}

}  // namespace

duckdb::CopyFunction InsertFunction() {
  duckdb::CopyFunction function(kDeltaInsertFormat);
  function.copy_to_select = [](duckdb::CopyToSelectInput& input) {
    return WithDuckDbErrors([&] { return InTableOrder(input); });
  };
  function.copy_to_bind = Bind;
  function.copy_to_initialize_global = [](ClientContext&, FunctionData&,
                                          const std::string&) -> unique_ptr<duckdb::GlobalFunctionData> {
    return duckdb::make_uniq<Insertion>();
  };
  function.copy_to_initialize_local = [](ExecutionContext&, FunctionData&) -> unique_ptr<duckdb::LocalFunctionData> {
    return duckdb::make_uniq<ThreadOutputs>();
  };
  function.copy_to_sink = [](ExecutionContext& context, FunctionData& data, duckdb::GlobalFunctionData& insertion,
                             duckdb::LocalFunctionData& thread, DataChunk& rows) {
    WithDuckDbErrors([&] { Write(context, data, insertion, thread, rows); });
  };
  function.copy_to_combine = CloseAll;
  function.copy_to_finalize = Finish;
  function.execution_mode = [](bool, bool) { return duckdb::CopyFunctionExecutionMode::PARALLEL_COPY_TO_FILE; };
  return function;
}

}  // namespace beacon::lake::delta
