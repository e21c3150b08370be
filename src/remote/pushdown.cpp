#include "remote/pushdown.h"

#include "duckdb/optimizer/column_binding_replacer.hpp"
#include "duckdb/optimizer/join_filter_pushdown_optimizer.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "remote/partial_aggregates.h"
#include "remote/plan_sql.h"
#include "remote/scan.h"

namespace beacon {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

template <typename Visit>
void ForEach(Plan& op, const Visit& visit) {
  for (Plan& child : op->children) ForEach(child, visit);
  visit(op);
}

bool HasRemoteScan(const LogicalOperator& op) {
  return RemoteScan::Of(op) != nullptr ||
         std::ranges::any_of(op.children, [](const Plan& child) { return HasRemoteScan(*child); });
}

void InlineIfUsedOnce(Plan& op, bool (*is_wanted)(const LogicalOperator&)) {
  if (op->type != LogicalOperatorType::LOGICAL_MATERIALIZED_CTE) return;
  auto& table = op->Cast<duckdb::LogicalMaterializedCTE>();
  if (!table.correlated_columns.empty() || !is_wanted(*op->children[0])) return;
  std::vector<Plan*> uses;
  bool is_repeated = false;
  ForEach(op->children[1], [&](Plan& other) {
    is_repeated |= other->type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
    if (other->type == LogicalOperatorType::LOGICAL_CTE_REF &&
        other->Cast<duckdb::LogicalCTERef>().cte_index == table.table_index)
      uses.push_back(&other);
  });
  if (uses.size() != 1 || is_repeated) return;
  const auto& use = (*uses[0])->Cast<duckdb::LogicalCTERef>();
  const auto bindings = op->children[0]->GetColumnBindings();
  if (use.correlated_columns > 0 || bindings.size() != use.chunk_types.size()) return;
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> columns;
  for (size_t i = 0; i < bindings.size(); ++i)
    columns.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(use.chunk_types[i], bindings[i]));
  *uses[0] = duckdb::make_uniq<duckdb::LogicalProjection>(use.table_index, std::move(columns));
  (*uses[0])->AddChild(std::move(op->children[0]));
  op = std::move(op->children[1]);
}

// Those that DuckDB gives a scan after it has been offered them are those that cannot go.
void LiftTableFilters(Plan& op) {
  if (RemoteScan::Of(*op) == nullptr) return;
  auto& get = op->Cast<duckdb::LogicalGet>();
  auto filter = duckdb::make_uniq<duckdb::LogicalFilter>();
  const auto& columns = get.GetColumnIds();
  for (const auto& [column, condition] : std::exchange(get.table_filters.filters, {})) {
    if (condition->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
    const size_t position = std::ranges::find(columns, column, &duckdb::ColumnIndex::GetPrimaryIndex) - columns.begin();
    filter->expressions.push_back(condition->ToExpression(
        duckdb::BoundColumnRefExpression(get.returned_types[column], {get.table_index, position})));
  }
  if (filter->expressions.empty()) return;
  filter->AddChild(std::move(op));
  op = std::move(filter);
}

// A scan that stays keeps what a join is to tell it.
bool OnlyPicksColumns(const LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_PROJECTION) return op.type == LogicalOperatorType::LOGICAL_GET;
  return std::ranges::all_of(op.expressions,
                             [](const auto& column) {
                               return column->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
                             }) &&
         OnlyPicksColumns(*op.children[0]);
}

Plan ScanOf(const RemoteQuery& query, LogicalOperator& replaced, duckdb::OptimizerExtensionInput& input) {
  replaced.ResolveOperatorTypes();
  auto scan = duckdb::make_uniq<RemoteScan>();
  scan->query = query;
  scan->types = replaced.types;
  duckdb::TableFunction function = RemoteScanFunction();
  // Partial aggregates are small, so all their servers can work at once.
  if (IsPartialAggregate(replaced))
    function.global_initialization = duckdb::TableFunctionInitialization::INITIALIZE_ON_SCHEDULE;
  duckdb::vector<std::string> names;
  while (names.size() < replaced.types.size()) names.push_back(Select::ColumnName(names.size()));
  auto get = duckdb::make_uniq<duckdb::LogicalGet>(input.optimizer.binder.GenerateTableIndex(), function,
                                                   std::move(scan), replaced.types, names,
                                                   function.get_virtual_columns(input.context, nullptr));
  for (size_t i = 0; i < names.size(); ++i) get->AddColumnId(i);
  get->ResolveOperatorTypes();
  return get;
}

bool HasComputedKey(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN &&
         std::ranges::any_of(op.Cast<duckdb::LogicalComparisonJoin>().conditions,
                             [](const duckdb::JoinCondition& condition) {
                               return condition.left->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF;
                             });
}

void Collapse(Plan& op, const PlanSql& sql, duckdb::OptimizerExtensionInput& input,
              duckdb::ColumnBindingReplacer& replacer, bool needs_scan = false) {
  const RemoteQuery* query = sql.Of(*op);
  if (query == nullptr || !query->is_whole() || query->select.columns.empty()) {
    for (Plan& child : op->children) Collapse(child, sql, input, replacer, HasComputedKey(*op));
    return;
  }
  if (OnlyPicksColumns(*op) && !needs_scan) return;
  const auto bindings = op->GetColumnBindings();
  op = ScanOf(*query, *op, input);
  for (size_t i = 0; i < bindings.size(); ++i)
    replacer.replacement_bindings.emplace_back(bindings[i],
                                               duckdb::ColumnBinding(op->Cast<duckdb::LogicalGet>().table_index, i));
}

void Collapse(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  duckdb::ColumnBindingReplacer replacer;
  Collapse(plan, PlanSql(input.context, *plan), input, replacer);
  replacer.VisitOperator(*plan);
}

// DuckDB hands a join's keys only to a scan that has them as columns, which one of another type than the keys has not.
void SendKeys(duckdb::OptimizerExtensionInput& input, Plan& place) {
  LogicalOperator& op = *place;
  RemoteScan* scan =
      op.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN ? RemoteScan::Of(*op.children[0]) : nullptr;
  if (scan == nullptr) return;
  auto& join = op.Cast<duckdb::LogicalComparisonJoin>();
  auto& get = op.children[0]->Cast<duckdb::LogicalGet>();
  if (join.join_type != duckdb::JoinType::INNER && join.join_type != duckdb::JoinType::RIGHT &&
      join.join_type != duckdb::JoinType::SEMI)
    return;
  const auto result = join.GetColumnBindings();
  const auto bindings = get.GetColumnBindings();
  ExpressionSql sql(input.context, scan->query);
  sql.AddColumns(bindings, scan->Reading(input.context, get.GetColumnIds()).select.columns);
  for (duckdb::JoinCondition& condition : join.conditions) {
    if (condition.left->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF ||
        !scan->query.select.limit.empty())
      continue;
    try {
      scan->query.select.columns.push_back(sql(*condition.left));
    } catch (const NotPushable&) {
      continue;
    }
    scan->types.push_back(condition.left->return_type);
    get.returned_types = scan->types;
    get.names.push_back(Select::ColumnName(get.names.size()));
    get.AddColumnId(get.names.size() - 1);
    condition.left =
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(scan->types.back(), get.GetColumnBindings().back());
  }
  // The other side has been through that rule, and through our corrections of it.
  Plan other_side = std::exchange(join.children[1], duckdb::make_uniq<duckdb::LogicalDummyScan>(0));
  join.filter_pushdown.reset();
  duckdb::JoinFilterPushdownOptimizer(input.optimizer).VisitOperator(join);
  join.children[1] = std::move(other_side);
  const auto with_keys = join.GetColumnBindings();
  if (with_keys.size() == result.size()) return;
  // What is above knows the columns by their positions.
  auto without_keys = duckdb::make_uniq<duckdb::LogicalFilter>();
  for (const duckdb::ColumnBinding& binding : result)
    without_keys->projection_map.push_back(std::ranges::find(with_keys, binding) - with_keys.begin());
  without_keys->AddChild(std::move(place));
  place = std::move(without_keys);
}

void BeforeOptimizing(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  if (!HasRemoteScan(*plan)) return;
  RemoteScans::Of(input.context).AllowManyKeys(input.context);
  InlineSingleUses(plan, HasRemoteScan);
  SplitAggregates(input.optimizer.binder, plan);
  Collapse(input, plan);
}

void AfterOptimizing(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  if (!HasRemoteScan(*plan)) return;
  ForEach(plan, LiftTableFilters);
  Collapse(input, plan);
  ForEach(plan, [&](Plan& op) { SendKeys(input, op); });
  ForEach(plan, [&](Plan& op) {
    RemoteScan* scan = RemoteScan::Of(*op);
    if (scan == nullptr) return;
    const auto& columns = op->Cast<duckdb::LogicalGet>().GetColumnIds();
    scan->shown_sql = SqlOf(scan->Reading(input.context, columns), *scan, columns);
  });
}

}  // namespace

void InlineSingleUses(Plan& plan, bool (*is_wanted)(const LogicalOperator&)) {
  ForEach(plan, [&](Plan& op) { InlineIfUsedOnce(op, is_wanted); });
}

void RegisterPushdown(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension rules;
  rules.pre_optimize_function = BeforeOptimizing;
  rules.optimize_function = AfterOptimizing;
  duckdb::OptimizerExtension::Register(config, rules);
}

}  // namespace beacon
