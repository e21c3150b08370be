#include "sql/after_bind.h"

#include <algorithm>

#include "duckdb/function/table/read_csv.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_column_data_get.hpp"
#include "duckdb/planner/operator/logical_copy_to_file.hpp"
#include "duckdb/planner/operator/logical_create_table.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "sql/model_time/casts.h"
#include "sql/names/case_marks.h"
#include "sql/output/export_expression.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::LogicalType;

template <typename Visit>
void ForEachOperator(LogicalOperator& plan, const Visit& visit) {
  for (const auto& child : plan.children) ForEachOperator(*child, visit);
  visit(plan);
}

void NoteNames(LogicalOperator& op, StatementState& state) {
  if (op.type == LogicalOperatorType::LOGICAL_EXPLAIN) state.result_quotes_names = true;
  if (op.type == LogicalOperatorType::LOGICAL_GET) {
    const auto& scan = op.Cast<duckdb::LogicalGet>();
    state.spellings.AddSource(scan.names);
    const std::string& function = scan.function.name;
    if (function.starts_with("duckdb_") || function.starts_with("pragma_")) state.result_quotes_names = true;
  }
  if (op.type == LogicalOperatorType::LOGICAL_PROJECTION) {
    // The columns of views show only here.
    std::vector<std::string> aliases;
    for (const auto& expression : op.expressions) aliases.push_back(expression->GetAlias());
    state.spellings.AddAliases(aliases);
  }
}

duckdb::Value UnmarkedValue(const duckdb::Value& value) {
  if (value.IsNull()) return value;
  if (value.type() == LogicalType::VARCHAR) return WithoutMarksOrTheirQuotes(duckdb::StringValue::Get(value));
  if (value.type() != LogicalType::LIST(LogicalType::VARCHAR)) return value;
  duckdb::vector<duckdb::Value> items;
  for (const duckdb::Value& item : duckdb::ListValue::GetChildren(value)) items.push_back(UnmarkedValue(item));
  return duckdb::Value::LIST(LogicalType::VARCHAR, std::move(items));
}

// SUMMARIZE and UNPIVOT turn names into constants, and to_json into keys.
void UnmarkValues(duckdb::ClientContext& context, ExpressionPointer& expression) {
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
    duckdb::Value& value = expression->Cast<duckdb::BoundConstantExpression>().value;
    value = UnmarkedValue(value);
    return;
  }
  const std::string function = expression->GetExpressionClass() == ExpressionClass::BOUND_FUNCTION
                                   ? expression->Cast<duckdb::BoundFunctionExpression>().function.name
                                   : "";
  if (function == "struct_extract") return;  // Its key must stay that of the field.
  duckdb::ExpressionIterator::EnumerateChildren(*expression,
                                                [&](ExpressionPointer& child) { UnmarkValues(context, child); });
  if (function == "to_json" || function == "row_to_json") expression = Unmarked(context, std::move(expression));
}

// DESCRIBE is answered while binding.
void UnmarkRows(duckdb::ClientContext& context, duckdb::LogicalColumnDataGet& rows) {
  duckdb::ColumnDataCollection unmarked(context, rows.chunk_types);
  for (duckdb::DataChunk& chunk : rows.collection->Chunks()) {
    for (duckdb::Vector& column : chunk.data) {
      for (size_t row = 0; row < chunk.size(); ++row) column.SetValue(row, UnmarkedValue(column.GetValue(row)));
    }
    unmarked.Append(chunk);
  }
  rows.collection->Reset();
  rows.collection->Combine(unmarked);
}

// A table keeps only the marks that tell its own columns apart.
void UnmarkNewTable(duckdb::LogicalCreateTable& create) {
  duckdb::ColumnList& columns = create.info->Base().columns;
  const std::vector<std::string> names = MarkCollisions(columns.GetColumnNames());
  duckdb::ColumnList renamed;
  for (const duckdb::ColumnDefinition& column : columns.Logical()) {
    duckdb::ColumnDefinition copy = column.Copy();
    copy.SetName(names[renamed.LogicalColumnCount()]);
    renamed.AddColumn(std::move(copy));
  }
  columns = std::move(renamed);
}

void Unmark(duckdb::ClientContext& context, LogicalOperator& op) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      op, [&](ExpressionPointer* child) { UnmarkValues(context, *child); });
  if (op.type == LogicalOperatorType::LOGICAL_CREATE_TABLE && !op.children.empty()) {
    UnmarkNewTable(op.Cast<duckdb::LogicalCreateTable>());
  }
}

void RouteCasts(duckdb::ClientContext& context, duckdb::Expression& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(expression,
                                                [&](duckdb::Expression& child) { RouteCasts(context, child); });
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    RouteModelTimeCast(context, expression.Cast<duckdb::BoundCastExpression>());
  }
}

void RebindWriter(duckdb::ClientContext& context, duckdb::LogicalCopyToFile& copy) {
  using duckdb::LogicalCopyToFile;
  const auto names =
      LogicalCopyToFile::GetNamesWithoutPartitions(copy.names, copy.partition_columns, copy.write_partition_columns);
  const auto types = LogicalCopyToFile::GetTypesWithoutPartitions(copy.expected_types, copy.partition_columns,
                                                                  copy.write_partition_columns);
  duckdb::CopyFunctionBindInput options(*copy.copy_info, copy.function.function_info);
  options.file_extension = copy.file_extension;
  const std::vector<std::string> distinct = MarkCollisions(names);
  if (copy.function.name != "csv" || std::ranges::none_of(distinct, HasMarks)) {
    copy.bind_data = copy.function.copy_to_bind(context, options, names, types);
    return;
  }
  // The CSV writer refuses T beside t when it binds, and again for each batch that it prepares in parallel.
  copy.bind_data = copy.function.copy_to_bind(context, options, {distinct.begin(), distinct.end()}, types);
  copy.bind_data->Cast<duckdb::WriteCSVData>().options.name_list = names;
  copy.function.execution_mode = nullptr;
}

// Gives the writer the names and types that the file is to have.
void ExportPlainColumns(duckdb::PlannerExtensionInput& input, duckdb::LogicalCopyToFile& copy) {
  const auto is_plain = [](const LogicalType& type) { return ExportType(type) == type; };
  if (std::ranges::none_of(copy.names, HasMarks) && std::ranges::all_of(copy.expected_types, is_plain)) return;

  const auto bindings = copy.children[0]->GetColumnBindings();
  duckdb::vector<ExpressionPointer> columns;
  for (size_t i = 0; i < copy.names.size(); ++i) {
    auto column = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(copy.expected_types[i], bindings[i]);
    columns.push_back(Exported(input.context, std::move(column)));
    copy.expected_types[i] = columns.back()->return_type;
    copy.names[i] = WithoutMarksOrTheirQuotes(copy.names[i]);
  }
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(input.binder.GenerateTableIndex(), std::move(columns));
  projection->AddChild(std::move(copy.children[0]));
  copy.children[0] = std::move(projection);

  RebindWriter(input.context, copy);
}

void AfterBind(duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
  if (!statement.plan) return;
  duckdb::ClientContext& context = input.context;
  StatementState& state = StatementState::Of(context);
  ForEachOperator(*statement.plan, [&](LogicalOperator& op) { NoteNames(op, state); });
  const bool has_collisions = !state.spellings.colliding().empty();
  if (has_collisions && std::exchange(state.refuse_case_collisions, false)) {
    throw duckdb::BinderException("some column names differ only in case");
  }
  if (has_collisions &&
      std::ranges::any_of(statement.types, [](const auto& type) { return HasMarks(type.ToString()); })) {
    state.result_quotes_names = true;
  }
  ForEachOperator(*statement.plan, [&](LogicalOperator& op) {
    if (has_collisions) Unmark(context, op);
    if (op.type == LogicalOperatorType::LOGICAL_CHUNK_GET) UnmarkRows(context, op.Cast<duckdb::LogicalColumnDataGet>());
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](ExpressionPointer* child) { RouteCasts(context, **child); });
    if (op.type == LogicalOperatorType::LOGICAL_COPY_TO_FILE)
      ExportPlainColumns(input, op.Cast<duckdb::LogicalCopyToFile>());
  });
}

}  // namespace

void RegisterAfterBind(duckdb::DBConfig& config) {
  duckdb::PlannerExtension::Register(config, {.post_bind_function = AfterBind});
}

}  // namespace beacon
