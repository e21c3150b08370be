#include "sql/spatial/region_rule.h"

#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "sql/arrays/reduce/inlining.h"
#include "sql/spatial/conditions.h"
#include "sql/spatial/region_scan.h"
#include "sql/split_aggregate.h"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

bool IsOver(const Expression& expression, LogicalOperator& op) {
  const duckdb::vector<duckdb::ColumnBinding> columns = op.GetColumnBindings();
  bool is_over = true;
  duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
      expression, [&](const auto& column) { is_over &= std::ranges::count(columns, column.binding) > 0; });
  return is_over;
}

// Sorts the expressions over a join into those of the regions and those of the scan.
class Translation {
 public:
  // False unless `op` is such a join.
  bool Start(LogicalOperator& op) {
    if (op.type != LogicalOperatorType::LOGICAL_ANY_JOIN) return false;
    const auto& any = op.Cast<duckdb::LogicalAnyJoin>();
    if (any.join_type != duckdb::JoinType::INNER ||
        any.condition->GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION)
      return false;
    const auto& call = any.condition->Cast<duckdb::BoundFunctionExpression>();
    const std::string& name = call.function.name;
    join_->with_boundaries = name != "st_contains" && name != "st_within";
    for (const size_t point : {0, 1}) {
      const bool fits = name == "st_intersects" || name == (point == 0 ? "st_within" : "st_contains") ||
                        name == (point == 0 ? "st_coveredby" : "st_covers");
      for (size_t side = 0; fits && side < 2; ++side) {
        if (Match(op.children[side], op.children[1 - side], *call.children[point], *call.children[1 - point]))
          return true;
      }
    }
    return false;
  }

  bool AddKey(const Expression& expression) {
    if (!IsRepeatable(expression)) return false;
    if (IsOver(expression, **regions_)) {
      outputs_.emplace_back(true, carried_.size());
      carried_.push_back(expression.Copy());
      return true;
    }
    outputs_.emplace_back(false, join_->keys.size());
    return join_->keys.emplace_back(OverScan(expression)) != nullptr;
  }

  // After all the keys.
  bool AddPart(const Expression& expression) {
    outputs_.emplace_back(false, join_->keys.size() + join_->parts.size());
    const auto& part = join_->parts.emplace_back(OverScan(expression));
    return part && Reduction().AddAggregate(part->Cast<duckdb::BoundAggregateExpression>());
  }

  // Takes the regions out of the join. `outputs` receives what has been added, over the result.
  Plan Finish(duckdb::Binder& binder, bool is_aggregate, duckdb::vector<ExpressionPointer>& outputs) {
    join_->is_aggregate = is_aggregate;
    carried_.push_back(geometry_->Copy());
    const size_t width = carried_.size();
    auto regions = duckdb::make_uniq<duckdb::LogicalProjection>(binder.GenerateTableIndex(), std::move(carried_));
    regions->AddChild(std::move(*regions_));
    auto scan = RegionScan(join_, std::move(regions), binder.GenerateTableIndex());
    for (const auto& [is_carried, number] : outputs_) {
      const size_t column = is_carried ? number : width + number;
      outputs.push_back(duckdb::make_uniq<BoundColumnRefExpression>(scan->returned_types[column],
                                                                    duckdb::ColumnBinding(scan->table_index, column)));
    }
    return scan;
  }

 private:
  bool Match(Plan& cells, Plan& regions, const Expression& point, const Expression& geometry) {
    LogicalOperator& below = *BelowProjections(cells);
    if (ScanBindingOf(below) == nullptr || HasBindingTableFilter(below.Cast<duckdb::LogicalGet>()) ||
        !IsOver(geometry, *regions) || !IsRepeatable(geometry))
      return false;
    cells_ = &cells;
    regions_ = &regions;
    geometry_ = &geometry;
    const ExpressionPointer own = OverScan(point);
    const auto place = own ? CoordinatesOf(*own) : std::nullopt;
    if (!place) return false;
    for (const Expression* coordinate : *place) join_->place.push_back(coordinate->Copy());
    join_->source = ScanBindingOf(below)->Clone();
    return true;
  }

  ExpressionPointer OverScan(const Expression& expression) const {
    const ExpressionPointer inlined = Inline(expression, **cells_);
    return inlined ? OverColumns(*inlined, BelowProjections(*cells_)->Cast<duckdb::LogicalGet>()) : nullptr;
  }

  std::shared_ptr<RegionJoin> join_ = std::make_shared<RegionJoin>();
  Plan* cells_ = nullptr;
  Plan* regions_ = nullptr;
  const Expression* geometry_ = nullptr;
  duckdb::vector<ExpressionPointer> carried_;
  std::vector<std::pair<bool, size_t>> outputs_;
};

void ReplaceAggregate(duckdb::Binder& binder, Plan& plan, Plan& op) {
  Translation translation;
  if (op->type != LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY ||
      !translation.Start(*BelowProjections(op->children[0])))
    return;
  const auto& aggregate = op->Cast<duckdb::LogicalAggregate>();
  SplitAggregate split(binder, aggregate);
  const auto add_all = [&](const auto& expressions, auto add) {
    return std::ranges::all_of(expressions, [&](const auto& expression) {
      const ExpressionPointer inlined = Inline(*expression, *op->children[0]);
      return inlined && (translation.*add)(*inlined);
    });
  };
  if (!split.obstacle.empty() || !add_all(aggregate.groups, &Translation::AddKey) ||
      !add_all(split.parts, &Translation::AddPart))
    return;
  duckdb::vector<ExpressionPointer> outputs;
  Plan scan = translation.Finish(binder, true, outputs);
  Plan input = duckdb::make_uniq<duckdb::LogicalProjection>(split.input_index, std::move(outputs));
  input->AddChild(std::move(scan));
  split.Replace(plan, op, std::move(input));
}

void ReplaceJoin(duckdb::Binder& binder, Plan& plan, Plan& op) {
  Translation translation;
  if (!translation.Start(*op)) return;
  op->ResolveOperatorTypes();
  const duckdb::vector<duckdb::ColumnBinding> columns = op->GetColumnBindings();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!translation.AddKey(BoundColumnRefExpression(op->types[i], columns[i]))) return;
  }
  duckdb::vector<ExpressionPointer> outputs;
  Plan scan = translation.Finish(binder, false, outputs);
  scan->SetEstimatedCardinality(op->estimated_cardinality);
  ReplaceOperator(plan, op, columns, binder.GenerateTableIndex(), std::move(outputs), std::move(scan));
}

}  // namespace

void JoinRegionsInScans(duckdb::Binder& binder, Plan& plan, Plan& op) {
  ReplaceAggregate(binder, plan, op);
  ReplaceJoin(binder, plan, op);
  for (Plan& child : op->children) JoinRegionsInScans(binder, plan, child);
}

}  // namespace beacon
