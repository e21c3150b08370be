#include "sql/exports/copy_plan.h"

#include <chrono>

#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "duckdb/common/types/blob.hpp"
#include "duckdb/function/table/read_csv.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "sql/exports/export_function.h"
#include "sql/exports/lineage.h"
#include "sql/names/case_marks.h"
#include "sql/output/export_expression.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::LogicalCopyToFile;
using duckdb::LogicalType;

void Project(duckdb::PlannerExtensionInput& input, LogicalType (*type_of)(const LogicalType&),
             LogicalCopyToFile& copy) {
  const auto bindings = copy.children[0]->GetColumnBindings();
  duckdb::vector<ExpressionPointer> columns;
  for (size_t i = 0; i < copy.names.size(); ++i) {
    ExpressionPointer column = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(copy.expected_types[i], bindings[i]);
    const bool is_written = copy.write_partition_columns || std::ranges::count(copy.partition_columns, i) == 0;
    const LogicalType type = (is_written ? type_of : ExportType)(column->return_type);
    // As text, its offset would end up in a column that has none.
    if (column->return_type == LogicalType::TIMESTAMP_TZ && type == LogicalType::VARCHAR)
      column = BindCast(input.context, std::move(column), LogicalType::TIMESTAMP);
    columns.push_back(BindCast(input.context, std::move(column), type));
    copy.expected_types[i] = type;
    copy.names[i] = WithoutMarksOrTheirQuotes(copy.names[i]);
  }
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(input.binder.GenerateTableIndex(), std::move(columns));
  projection->AddChild(std::move(copy.children[0]));
  copy.children[0] = std::move(projection);
}

// Parquet has no place for a column's units, but Arrow's readers look for their own schema among its metadata.
void AddParquetMetadata(duckdb::ClientContext& context, const ExportRequest& request, duckdb::CopyInfo& info) {
  duckdb::child_list_t<duckdb::Value> pairs;
  SchemaNotes notes = request.Notes();
  if (const auto given = info.options.find("kv_metadata"); given != info.options.end()) {
    const duckdb::Value& value = given->second.at(0);
    for (const duckdb::Value& text : duckdb::StructValue::GetChildren(value)) {
      pairs.emplace_back(duckdb::StructType::GetChildName(value.type(), pairs.size()), text);
      notes.of_table.emplace_back(pairs.back().first, text.ToString());
    }
  }
  const auto add = [&](const std::string& key, const std::string& text) {
    if (std::ranges::none_of(pairs, [&](const auto& pair) { return pair.first == key; })) pairs.emplace_back(key, text);
  };
  add("history", request.history);
  if (std::ranges::any_of(request.columns, [](const ExportColumn& column) { return !column.attributes.empty(); })) {
    duckdb::ArrowSchemaWrapper schema;
    request.ExportSchema(context, schema.arrow_schema);
    add("ARROW:schema", duckdb::Blob::ToBase64(Arrow().Serialize(schema.arrow_schema, notes)));
  }
  info.options["kv_metadata"] = {duckdb::Value::STRUCT(std::move(pairs))};
}

void Rebind(duckdb::ClientContext& context, const ExportRequest& request, LogicalCopyToFile& copy) {
  duckdb::vector<std::string> names;
  for (const ExportColumn& column : request.columns) names.push_back(column.name);
  duckdb::CopyFunctionBindInput options(*copy.copy_info, copy.function.function_info);
  options.file_extension = copy.file_extension;
  const std::vector<std::string> distinct = MarkCollisions(names);
  if (copy.function.name != "csv" || std::ranges::none_of(distinct, HasMarks)) {
    copy.bind_data = copy.function.copy_to_bind(context, options, names, request.types);
    return;
  }
  // The CSV writer refuses T beside t when it binds, and again for each batch that it prepares in parallel.
  copy.bind_data = copy.function.copy_to_bind(context, options, {distinct.begin(), distinct.end()}, request.types);
  copy.bind_data->Cast<duckdb::WriteCSVData>().options.name_list = names;
  copy.function.execution_mode = nullptr;
}

}  // namespace

void PrepareExport(duckdb::PlannerExtensionInput& input, LogicalCopyToFile& copy) {
  copy.use_tmp_file = false;  // Every write is staged.
  const auto* own = dynamic_cast<const ExportInfo*>(copy.function.function_info.get());
  const bool is_parquet = copy.function.extension == "parquet";
  const std::vector<ColumnMeaning> meanings =
      own != nullptr || is_parquet ? MeaningsOf(*copy.children[0]) : std::vector<ColumnMeaning>(copy.names.size());
  const duckdb::vector<LogicalType> source_types = copy.expected_types;
  Project(input, own != nullptr ? own->format.type_of : ExportType, copy);

  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  ExportRequest request{.options = copy.copy_info->options,
                        .history = std::format("{:%FT%T}Z Beacon: {}", now, StatementState::Of(input.context).text),
                        .is_partitioned = !copy.partition_columns.empty() || copy.per_thread_output};
  for (size_t i = 0; i < copy.names.size(); ++i) {
    if (!copy.write_partition_columns && std::ranges::count(copy.partition_columns, i) > 0) continue;
    request.columns.push_back(DescribeForExport(copy.names[i], source_types[i], meanings[i]));
    request.types.push_back(copy.expected_types[i]);
  }
  if (is_parquet) AddParquetMetadata(input.context, request, *copy.copy_info);
  if (own != nullptr) {
    auto info = duckdb::make_shared_ptr<ExportInfo>(own->format);
    info->request = request;
    copy.function.function_info = std::move(info);
  }
  Rebind(input.context, request, copy);
}

}  // namespace beacon
