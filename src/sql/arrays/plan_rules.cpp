#include "sql/arrays/plan_rules.h"

#include <algorithm>

#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/operator/logical_distinct.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_materialized_cte.hpp"
#include "duckdb/planner/operator/logical_top_n.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/reduce/inlining.h"
#include "sql/arrays/reduce/rules.h"
#include "sql/arrays/scan_plan.h"
#include "sql/spatial/conditions.h"
#include "sql/spatial/region_rule.h"

namespace beacon {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

bool IsRepeatableScan(LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_PROJECTION && op.type != LogicalOperatorType::LOGICAL_FILTER) {
    return ScanBindingOf(op) != nullptr;
  }
  return std::ranges::all_of(op.expressions, [](const auto& expression) { return IsRepeatable(*expression); }) &&
         IsRepeatableScan(*op.children[0]);
}

// DuckDB stores the rows of a CTE that is used twice. For a grid, reading it twice is far cheaper, and each use prunes.
void InlineScans(LogicalOperator& op) {
  for (const auto& child : op.children) InlineScans(*child);
  if (op.type != LogicalOperatorType::LOGICAL_MATERIALIZED_CTE) return;
  auto& cte = op.Cast<duckdb::LogicalMaterializedCTE>();
  if (cte.materialize == duckdb::CTEMaterialize::CTE_MATERIALIZE_DEFAULT && IsRepeatableScan(*cte.children[0])) {
    cte.materialize = duckdb::CTEMaterialize::CTE_MATERIALIZE_NEVER;
  }
}

// DuckDB hands a scan the bound of a top-N only for an integer or text column, and never if the first rows are NULL.
void PushDownTopOrders(LogicalOperator& op) {
  constexpr uint64_t kMaxRows = 100'000;
  for (const auto& child : op.children) PushDownTopOrders(*child);
  if (op.type != LogicalOperatorType::LOGICAL_TOP_N) return;
  const auto& top = op.Cast<duckdb::LogicalTopN>();
  const duckdb::BoundOrderByNode& order = top.orders[0];
  LogicalOperator& below = *BelowProjections(op.children[0]);
  ScanBinding* binding = ScanBindingOf(below);
  if (binding == nullptr || !FitsDouble(order.expression->return_type) || top.limit == 0 || top.limit > kMaxRows ||
      top.offset > kMaxRows)
    return;
  const auto key = Inline(*order.expression, *op.children[0]);
  auto over_columns = key ? OverColumns(*key, below.Cast<duckdb::LogicalGet>()) : nullptr;
  if (!over_columns) return;
  binding->top = {std::shared_ptr<const duckdb::Expression>(over_columns.release()),
                  order.type == duckdb::OrderType::DESCENDING, order.null_order == duckdb::OrderByNullType::NULLS_FIRST,
                  top.limit + top.offset};
}

bool ChoosesAmongRows(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_LIMIT || op.type == LogicalOperatorType::LOGICAL_TOP_N ||
         (op.type == LogicalOperatorType::LOGICAL_DISTINCT &&
          op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON);
}

// What lies between a scan and the root of the plan.
struct Above {
  bool join = false;
  bool join_then_choice = false;
  bool top_n = false;
  bool top_n_then_choice = false;
};

// DuckDB pushes the run-time filters of joins and top-N down through LIMIT, top-N and DISTINCT ON, which then choose
// other rows than the query asks for. Those filters only save time, so they can go.
void DropFiltersBelowChoices(LogicalOperator& op, Above above) {
  if (op.type == LogicalOperatorType::LOGICAL_GET) {
    auto& get = op.Cast<duckdb::LogicalGet>();
    if (above.join_then_choice) get.dynamic_filters.reset();
    if (above.top_n_then_choice) RemoveChangingFilters(get.table_filters);
  }
  if (ChoosesAmongRows(op)) {
    above.join_then_choice |= above.join;
    above.top_n_then_choice |= above.top_n;
  }
  above.join |= op.children.size() == 2 && op.type != LogicalOperatorType::LOGICAL_MATERIALIZED_CTE;
  above.top_n |= op.type == LogicalOperatorType::LOGICAL_TOP_N;
  for (const auto& child : op.children) DropFiltersBelowChoices(*child, above);
}

void KeepInArrayForm(duckdb::Binder& binder, duckdb::unique_ptr<LogicalOperator>& plan,
                     duckdb::unique_ptr<LogicalOperator>& op) {
  for (auto& child : op->children) KeepInArrayForm(binder, plan, child);
  JoinByPosition(binder, plan, op);
  ReduceInScan(binder, plan, op);
}

}  // namespace

void RegisterPlanRules(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension rules;
  rules.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<LogicalOperator>& plan) {
    InlineScans(*plan);
    if (IsSettingOn(input.context, kPruningSetting)) AddImpliedConditions(input.context, *plan);
  };
  rules.optimize_function = [](duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<LogicalOperator>& plan) {
    DropFiltersBelowChoices(*plan, {});
    if (!IsSettingOn(input.context, kReductionsSetting)) return;
    JoinRegionsInScans(input.optimizer.binder, plan, plan);
    KeepInArrayForm(input.optimizer.binder, plan, plan);
    PushDownTopOrders(*plan);
  };
  duckdb::OptimizerExtension::Register(config, rules);
}

}  // namespace beacon
