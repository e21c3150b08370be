#include "splits/cut.h"

#include <ranges>

#include "common/error.h"
#include "common/text.h"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "remote/pushdown.h"
#include "splits/scans.h"
#include "sql/arrays/reduce/inlining.h"
#include "sql/bound_expression.h"
#include "sql/split_aggregate.h"

namespace beacon {
namespace {

using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

[[noreturn]] void Refuse(std::string_view reason) { throw Error("the query cannot be split: {}", reason); }

bool HasScan(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_GET ||
         std::ranges::any_of(op.children, [](const Plan& child) { return HasScan(*child); });
}

bool IsByRow(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_FILTER || op.type == Kind::LOGICAL_PROJECTION || op.type == Kind::LOGICAL_UNNEST;
}

// From the root to the one scan.
std::vector<Plan*> PathToScan(Plan& plan) {
  if (!HasScan(*plan)) Refuse("it reads no files");
  std::vector<Plan*> path{&plan};
  while ((*path.back())->type != Kind::LOGICAL_GET) {
    auto scans = (*path.back())->children | std::views::filter([](const Plan& child) { return HasScan(*child); });
    if (std::ranges::distance(scans) > 1) Refuse("it reads more than one table, and a split reads part of one");
    path.push_back(&scans.front());
  }
  return path;
}

ExpressionPointer Reference(const duckdb::LogicalType& type, duckdb::ColumnBinding binding) {
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, binding);
}

Plan Over(Plan op, Plan child) {
  op->AddChild(std::move(child));
  return op;
}

// Takes what is at `place` out of `plan`, and leaves a placeholder for its rows.
Plan TakeOut(duckdb::Binder& binder, Plan& plan, Plan& place) {
  place->ResolveOperatorTypes();
  Plan taken = std::move(place);
  const duckdb::idx_t table = binder.GenerateTableIndex();
  duckdb::vector<ExpressionPointer> columns;
  for (const duckdb::LogicalType& type : taken->types) columns.push_back(Reference(type, {table, columns.size()}));
  ReplaceOperator(plan, place, taken->GetColumnBindings(), binder.GenerateTableIndex(), std::move(columns),
                  NoRows(taken->types, table));
  return taken;
}

Plan TakeOutPartials(duckdb::Binder& binder, Plan& plan, Plan& place) {
  auto& aggregate = place->Cast<duckdb::LogicalAggregate>();
  SplitAggregate split(binder, aggregate);
  if (!split.obstacle.empty()) Refuse(std::format("{} cannot be computed in parts", split.obstacle));
  const duckdb::idx_t key_index = binder.GenerateTableIndex();
  auto partial =
      duckdb::make_uniq<duckdb::LogicalAggregate>(key_index, binder.GenerateTableIndex(), std::move(split.parts));
  partial->groups = std::move(aggregate.groups);
  for (const auto& key : partial->groups) aggregate.groups.push_back(key->Copy());
  partial->AddChild(std::move(aggregate.children[0]));
  partial->ResolveOperatorTypes();
  split.Replace(plan, place, NoRows(partial->types, split.input_index));
  return partial;
}

// How many of the first rows the operators above can need, if a LIMIT says so.
std::optional<int64_t> RowsNeeded(std::span<Plan* const> above) {
  while (!above.empty() && (*above.back())->type == Kind::LOGICAL_PROJECTION) above = above.first(above.size() - 1);
  if (above.empty() || (*above.back())->type != Kind::LOGICAL_LIMIT) return std::nullopt;
  const auto& limit = (*above.back())->Cast<duckdb::LogicalLimit>();
  using enum duckdb::LimitNodeType;
  if (limit.limit_val.Type() != CONSTANT_VALUE ||
      (limit.offset_val.Type() != CONSTANT_VALUE && limit.offset_val.Type() != UNSET))
    return std::nullopt;
  return limit.limit_val.GetConstantValue() +
         (limit.offset_val.Type() == UNSET ? 0 : limit.offset_val.GetConstantValue());
}

// `above` ends with the operator that first needs more than one row. The work does the same to its own rows.
Plan TakeOutWork(duckdb::Binder& binder, Plan& plan, std::span<Plan* const> above) {
  LogicalOperator& op = **above.back();
  if (op.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY) return TakeOutPartials(binder, plan, *above.back());
  Plan repeated;
  if (op.type == Kind::LOGICAL_DISTINCT &&
      op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT) {
    duckdb::vector<ExpressionPointer> targets;
    for (const auto& target : op.Cast<duckdb::LogicalDistinct>().distinct_targets) targets.push_back(target->Copy());
    repeated = duckdb::make_uniq<duckdb::LogicalDistinct>(std::move(targets), duckdb::DistinctType::DISTINCT);
    return Over(std::move(repeated), TakeOut(binder, plan, op.children[0]));
  }
  if (op.type == Kind::LOGICAL_ORDER_BY) {
    duckdb::vector<duckdb::BoundOrderByNode> orders;
    for (const auto& order : op.Cast<duckdb::LogicalOrder>().orders) orders.push_back(order.Copy());
    repeated = duckdb::make_uniq<duckdb::LogicalOrder>(std::move(orders));
    above = above.first(above.size() - 1);
  } else if (op.type != Kind::LOGICAL_LIMIT) {
    if (op.type == Kind::LOGICAL_MATERIALIZED_CTE) Refuse("it uses the rows of a WITH clause more than once");
    Refuse(op.children.size() > 1 ? "a join or a set operation needs all the rows in one place"
                                  : std::format("its {} needs all the rows in one place", op.GetName()));
  }
  const std::optional<int64_t> rows = RowsNeeded(above);
  if (!rows) Refuse("without a constant LIMIT, it needs all the rows in one place to put them in order");
  Plan work = TakeOut(binder, plan, op.children[0]);
  if (repeated) work = Over(std::move(repeated), std::move(work));
  return Over(
      duckdb::make_uniq<duckdb::LogicalLimit>(duckdb::BoundLimitNode::ConstantValue(*rows), duckdb::BoundLimitNode()),
      std::move(work));
}

}  // namespace

Plan NoRows(duckdb::vector<duckdb::LogicalType> types, duckdb::idx_t table) {
  duckdb::vector<duckdb::ColumnBinding> bindings;
  while (bindings.size() < types.size()) bindings.emplace_back(table, bindings.size());
  return duckdb::make_uniq<duckdb::LogicalEmptyResult>(std::move(types), std::move(bindings));
}

Cut CutPlan(duckdb::Binder& binder, Plan plan) {
  InlineSingleUses(plan, HasScan);
  const std::vector<Plan*> path = PathToScan(plan);
  Cut cut{.scan = &(*path.back())->Cast<duckdb::LogicalGet>()};
  if (!cut.scan->children.empty() || !CanShareOut(*cut.scan))
    Refuse(std::format("only readers of files can be, and it has {}",
                       cut.scan->GetTable() ? "a stored table" : cut.scan->function.name));
  if (cut.scan->named_parameters.contains("nearest")) Refuse("nearest must compare all the files");
  std::span<Plan* const> above = std::span(path).first(path.size() - 1);
  while (!above.empty() && IsByRow(**above.back())) above = above.first(above.size() - 1);
  if (above.empty()) {
    cut.work = std::move(plan);
  } else {
    cut.work = TakeOutWork(binder, plan, above);
    cut.merge = std::move(plan);
  }
  return cut;
}

Plan OnlyTheScan(duckdb::Binder& binder, Plan work) {
  if (IsByRow(*work)) return work;
  duckdb::vector<ExpressionPointer> used;
  used.push_back(BindConstant(true));
  const bool passes_all = work->type != Kind::LOGICAL_AGGREGATE_AND_GROUP_BY;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(*work, [&](ExpressionPointer* expression) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
        **expression, [&](const auto& column) { used.push_back(column.Copy()); });
  });
  do {
    work = std::move(work->children[0]);
  } while (!IsByRow(*work) && work->type != Kind::LOGICAL_GET);
  work->ResolveOperatorTypes();
  const auto bindings = work->GetColumnBindings();
  for (size_t i = 0; passes_all && i < bindings.size(); ++i) used.push_back(Reference(work->types[i], bindings[i]));
  return Over(duckdb::make_uniq<duckdb::LogicalProjection>(binder.GenerateTableIndex(), std::move(used)),
              std::move(work));
}

}  // namespace beacon
