#include "sql/after_bind.h"

#include <algorithm>

#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/bound_parameter_map.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_column_data_get.hpp"
#include "duckdb/planner/operator/logical_copy_to_file.hpp"
#include "duckdb/planner/operator/logical_create_table.hpp"
#include "duckdb/planner/operator/logical_dummy_scan.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "sql/access/owned_views.h"
#include "sql/arrays/bridge.h"
#include "sql/description.h"
#include "sql/exports/copy_plan.h"
#include "sql/exports/lineage.h"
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

// Leaves a plan that does nothing.
bool TakeDescription(duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
  const auto description = input.context.registered_state->Get<Description>(Description::kKey);
  if (!description) return false;
  for (const auto& [name, parameter] : input.binder.GetParameters()->GetParameters()) {
    if (parameter->return_type.IsComplete()) description->placeholder_types[name] = parameter->return_type;
  }
  ResultShape shape;
  if (input.binder.GetStatementProperties().return_type == duckdb::StatementReturnType::QUERY_RESULT) {
    for (const std::string& name : statement.names) shape.names.push_back(WithoutMarksOrTheirQuotes(name));
    shape.types = statement.types;
  }
  if (!std::ranges::all_of(shape.types, &LogicalType::IsComplete)) throw duckdb::ParameterNotResolvedException();
  description->shape = std::move(shape);
  statement.names = {"none"};
  statement.types = {LogicalType::INTEGER};
  statement.plan = duckdb::make_uniq<duckdb::LogicalDummyScan>(input.binder.GenerateTableIndex());
  return true;
}

void AfterBind(duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
  if (!statement.plan || StatementState::Find(input.context) == nullptr) return;
  duckdb::ClientContext& context = input.context;
  StatementState& state = StatementState::Of(context);
  ForEachOperator(*statement.plan, [&](LogicalOperator& op) { NoteNames(op, state); });
  const bool has_collisions = !state.spellings.colliding().empty();
  if (has_collisions && std::exchange(state.refuse_case_collisions, false)) {
    throw duckdb::BinderException("some column names differ only in case");
  }
  if (TakeDescription(input, statement)) return;
  if (state.on_units && input.binder.GetStatementProperties().return_type == duckdb::StatementReturnType::QUERY_RESULT)
    state.on_units(WithDuckDbErrors([&] { return UnitsOf(*statement.plan); }));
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
      WithDuckDbErrors([&] { PrepareExport(input, op.Cast<duckdb::LogicalCopyToFile>()); });
  });
  KeepFailuresAboveViews(context, *statement.plan);
}

}  // namespace

void RegisterAfterBind(duckdb::DBConfig& config) {
  duckdb::PlannerExtension::Register(config, {.post_bind_function = AfterBind});
}

}  // namespace beacon
