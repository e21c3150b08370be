#include "remote/partial_aggregates.h"

#include <ranges>
#include <set>

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "remote/scan.h"
#include "sql/access/session_access.h"
#include "sql/bound_expression.h"
#include "sql/split_aggregate.h"

namespace beacon {
namespace {

using duckdb::ColumnBinding;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;
using Expressions = duckdb::vector<ExpressionPointer>;

constexpr const char* kPartial = "beacon_partial";

// Null stands for this machine.
void AddServers(const LogicalOperator& op, std::set<const Server*>& servers) {
  const RemoteScan* scan = RemoteScan::Of(op);
  if (op.children.empty() && op.type != LogicalOperatorType::LOGICAL_DUMMY_SCAN)
    servers.insert(scan != nullptr ? scan->query.server.get() : nullptr);
  for (const Plan& child : op.children) AddServers(*child, servers);
}

// `steps` are the filters and projections from the aggregate down to the union.
Plan PartialOn(Plan branch, duckdb::Binder& binder, const duckdb::LogicalAggregate& aggregate, const Expressions& parts,
               const std::vector<LogicalOperator*>& steps, duckdb::idx_t union_index) {
  duckdb::column_binding_map_t<ColumnBinding> renamed;
  const auto read_as = [&](duckdb::idx_t table) {
    size_t column = 0;
    for (const ColumnBinding& binding : branch->GetColumnBindings()) renamed[{table, column++}] = binding;
  };
  const auto copies = [&](const Expressions& originals) {
    Expressions copied;
    for (const auto& original : originals) {
      duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
          copied.emplace_back(original->Copy()), [&](duckdb::BoundColumnRefExpression& column, ExpressionPointer&) {
            column.binding = renamed.at(column.binding);
          });
    }
    return copied;
  };
  const auto put_on_top = [&](Plan op) {
    op->AddChild(std::move(branch));
    branch = std::move(op);
  };
  read_as(union_index);
  std::set<duckdb::idx_t>& views = SessionAccess::Of(binder.context).filtering_views;
  for (const LogicalOperator* step : std::views::reverse(steps)) {
    if (step->type == LogicalOperatorType::LOGICAL_FILTER) {
      put_on_top(duckdb::make_uniq<duckdb::LogicalFilter>());
      branch->expressions = copies(step->expressions);
      continue;
    }
    const duckdb::idx_t old_index = step->Cast<duckdb::LogicalProjection>().table_index;
    const duckdb::idx_t index = binder.GenerateTableIndex();
    if (views.contains(old_index)) views.insert(index);
    put_on_top(duckdb::make_uniq<duckdb::LogicalProjection>(index, copies(step->expressions)));
    read_as(old_index);
  }
  const duckdb::idx_t key_index = binder.GenerateTableIndex();
  auto partial = duckdb::make_uniq<duckdb::LogicalAggregate>(key_index, binder.GenerateTableIndex(), copies(parts));
  partial->groups = copies(aggregate.groups);
  put_on_top(std::move(partial));
  branch->ResolveOperatorTypes();
  Expressions columns;
  for (const ColumnBinding& binding : branch->GetColumnBindings())
    columns.push_back(
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(kPartial, branch->types[columns.size()], binding));
  put_on_top(duckdb::make_uniq<duckdb::LogicalProjection>(binder.GenerateTableIndex(), std::move(columns)));
  return branch;
}

void SplitIfSpread(duckdb::Binder& binder, Plan& plan, Plan& op) {
  if (op->type != LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& aggregate = op->Cast<duckdb::LogicalAggregate>();
  std::vector<LogicalOperator*> steps;
  LogicalOperator* below = op->children[0].get();
  for (; below->type == LogicalOperatorType::LOGICAL_FILTER || below->type == LogicalOperatorType::LOGICAL_PROJECTION;
       below = below->children[0].get())
    steps.push_back(below);
  if (below->type != LogicalOperatorType::LOGICAL_UNION || !below->Cast<duckdb::LogicalSetOperation>().setop_all)
    return;
  std::set<const Server*> servers;
  AddServers(*below, servers);
  if (servers.size() < 2) return;

  SplitAggregate split(binder, aggregate);
  if (!split.obstacle.empty()) return;
  duckdb::vector<Plan> branches;
  for (Plan& branch : below->children)
    branches.push_back(PartialOn(std::move(branch), binder, aggregate, split.parts, steps,
                                 below->Cast<duckdb::LogicalSetOperation>().table_index));
  split.Replace(
      plan, op,
      duckdb::make_uniq<duckdb::LogicalSetOperation>(split.input_index, aggregate.groups.size() + split.parts.size(),
                                                     std::move(branches), LogicalOperatorType::LOGICAL_UNION, true));
}

void SplitBelow(duckdb::Binder& binder, Plan& plan, Plan& op) {
  const LogicalOperator* before = op.get();
  const bool was_aggregate = op->type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY;
  SplitIfSpread(binder, plan, op);
  // The merge itself is not split again, but a branch that is another union is.
  const bool is_split = was_aggregate && op.get() != before;
  for (Plan& child : (is_split ? op->children[0] : op)->children) SplitBelow(binder, plan, child);
}

}  // namespace

void SplitAggregates(duckdb::Binder& binder, Plan& plan) { SplitBelow(binder, plan, plan); }

bool IsPartialAggregate(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_PROJECTION && op.expressions[0]->GetAlias() == kPartial;
}

}  // namespace beacon
