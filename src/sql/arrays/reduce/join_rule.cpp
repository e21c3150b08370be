#include <algorithm>
#include <format>
#include <map>

#include "common/text.h"
#include "duckdb/planner/expression/bound_case_expression.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_comparison_join.hpp"
#include "sql/arrays/reduce/inlining.h"
#include "sql/arrays/reduce/key_planner.h"
#include "sql/arrays/reduce/lookup.h"
#include "sql/arrays/reduce/reduce_function.h"
#include "sql/arrays/reduce/rules.h"
#include "sql/arrays/terms/formula.h"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::ExpressionType;
using duckdb::LogicalGet;
using duckdb::LogicalOperator;
using duckdb::unique_ptr;

// One way round of one join: the rows of the probe side look up those of the target side.
class PositionalJoin {
 public:
  PositionalJoin(duckdb::LogicalComparisonJoin& join, size_t probe_side)
      : join_(join),
        probe_side_(probe_side),
        probe_(BelowProjections(join.children[probe_side])->Cast<LogicalGet>()),
        target_scan_(BelowProjections(join.children[1 - probe_side])->Cast<LogicalGet>()),
        target_(ReductionOf(target_scan_)) {}

  // Changes nothing.
  bool Plan(duckdb::ClientContext& context) {
    if (!target_) {
      const ScanBinding* source = ScanBindingOf(target_scan_);
      if (source == nullptr || HasBindingTableFilter(target_scan_)) return false;
      target_ = grid_ = std::make_shared<Reduction>();
      grid_->source = source->Clone();
    }
    if (!std::ranges::all_of(join_.conditions, [&](const auto& condition) { return AddCondition(condition); }) ||
        probe_keys_.empty() || probe_keys_.size() != target_->keys.size() || !TranslateOutputs()) {
      return false;
    }
    const auto has_fixed_width = [](const Aggregate& aggregate) {
      return TypeIsConstantSize(aggregate.type.InternalType());
    };
    if (!std::ranges::all_of(target_->aggregates, has_fixed_width)) return false;
    if (grid_ && (!grid_->Plan(context) || grid_->grouping.rows_in_a_group > 1)) return false;

    Expressions keys;
    std::vector<bool> null_matches;
    for (const auto& [index, key] : probe_keys_) {
      if (!keys.emplace_back(OverColumns(*key.expression, probe_))) return false;
      null_matches.push_back(key.null_matches);
    }
    GroupSpace space;
    if (!PlanLookup(context, *ScanBindingOf(probe_), keys, null_matches, *target_, space)) return false;
    lookup_ = std::make_shared<Lookup>(target_, std::move(space));
    std::vector<std::string> texts;
    for (const auto& key : keys) {
      std::ranges::copy(SlotsOf(*key), std::back_inserter(lookup_->placing_columns));
      texts.push_back(key->ToString());
    }
    lookup_->description = Join(texts, ", ");
    return true;
  }

  // Adds the lookup to the probe's scan, and returns the join's columns over that scan.
  duckdb::vector<unique_ptr<Expression>> Apply() {
    ScanBinding& binding = *ScanBindingOf(probe_);
    const size_t first_column = binding.AddComputed(lookup_);
    const auto column = [&](size_t index) {
      const duckdb::column_t id = HiddenColumnId(first_column + index);
      const std::string name = index < target_->aggregates.size() ? target_->aggregates[index].name : "has a match";
      const auto& ids = probe_.GetColumnIds();
      const size_t position = std::ranges::find(ids, id, &duckdb::ColumnIndex::GetPrimaryIndex) - ids.begin();
      if (position == ids.size()) probe_.AddColumnId(id);
      probe_.virtual_columns.emplace(id, duckdb::TableColumn(name, lookup_->types[index]));
      return duckdb::make_uniq<BoundColumnRefExpression>(name, lookup_->types[index],
                                                         duckdb::ColumnBinding(probe_.table_index, position));
    };
    const size_t match = target_->aggregates.size();
    const bool is_inner = join_.join_type == duckdb::JoinType::INNER;
    if (is_inner) binding.filters.insert(binding.filters.begin(), ScanFilter{OverColumns(*column(match), probe_)});

    duckdb::vector<unique_ptr<Expression>> expressions;
    for (auto& [expression, is_of_target] : outputs_) {
      if (is_of_target) {
        duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
            expression, [&](const BoundColumnRefExpression& reference, unique_ptr<Expression>& place) {
              const size_t index = grid_ ? target_->keys.size() + grid_columns_.at(reference.binding.column_index)
                                         : reference.binding.column_index;
              const bool is_key = index < target_->keys.size();
              place = is_key ? probe_keys_.at(index).expression->Copy() : column(index - target_->keys.size());
            });
        if (!is_inner) {
          auto null = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(expression->return_type));
          expression =
              duckdb::make_uniq<duckdb::BoundCaseExpression>(column(match), std::move(expression), std::move(null));
        }
      }
      expressions.push_back(std::move(expression));
    }
    return expressions;
  }

 private:
  struct ProbeKey {
    unique_ptr<Expression> expression;
    bool null_matches;
  };

  bool AddCondition(const duckdb::JoinCondition& condition) {
    const bool null_matches = condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    if (!null_matches && condition.comparison != ExpressionType::COMPARE_EQUAL) return false;
    auto probe = Inline(*(probe_side_ == 0 ? condition.left : condition.right), *join_.children[probe_side_]);
    auto target = Inline(*(probe_side_ == 0 ? condition.right : condition.left), *join_.children[1 - probe_side_]);
    if (!probe || !target) return false;
    probe = WithinCompression(probe)->Copy();
    const Expression& key = *WithinCompression(target);
    if (key.return_type != probe->return_type) return false;
    size_t index = target_->keys.size();
    if (grid_) {
      if (!grid_->keys.emplace_back(OverColumns(key, target_scan_))) return false;
    } else if (key.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
      index = key.Cast<BoundColumnRefExpression>().binding.column_index;
    }
    return index < target_->keys.size() && probe_keys_.try_emplace(index, std::move(probe), null_matches).second;
  }

  bool TranslateOutputs() {
    join_.ResolveOperatorTypes();
    const duckdb::vector<duckdb::ColumnBinding> columns = join_.GetColumnBindings();
    const duckdb::vector<duckdb::ColumnBinding> of_probe = join_.children[probe_side_]->GetColumnBindings();
    bool qualifies = true;
    for (size_t i = 0; i < columns.size() && qualifies; ++i) {
      const bool is_of_target = std::ranges::find(of_probe, columns[i]) == of_probe.end();
      const LogicalOperator& side = *join_.children[is_of_target ? 1 - probe_side_ : probe_side_];
      unique_ptr<Expression> output = Inline(BoundColumnRefExpression(join_.types[i], columns[i]), side);
      if (!output) return false;
      if (is_of_target && grid_) {
        duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
            *output, [&](const BoundColumnRefExpression& column) { qualifies &= AddGridColumn(column); });
      }
      outputs_.emplace_back(std::move(output), is_of_target);
    }
    return qualifies;
  }

  // A grid is the reduction in which each group has one row, and the least of one value is that value.
  bool AddGridColumn(const BoundColumnRefExpression& column) {
    if (!grid_columns_.try_emplace(column.binding.column_index, grid_->aggregates.size()).second) return true;
    const unique_ptr<Expression> value = OverColumns(column, target_scan_);
    return value && grid_->AddAggregate(Measure::kMin, value.get(), nullptr,
                                        {.type = value->return_type, .name = value->GetName()});
  }

  duckdb::LogicalComparisonJoin& join_;
  size_t probe_side_;
  LogicalGet& probe_;
  LogicalGet& target_scan_;
  std::shared_ptr<const Reduction> target_;
  std::shared_ptr<Reduction> grid_;        // The target, if it is made here of a plain scan.
  std::map<size_t, size_t> grid_columns_;  // The aggregate for each column of that scan.
  std::map<size_t, ProbeKey> probe_keys_;  // By the target's key.
  std::vector<std::pair<unique_ptr<Expression>, bool>> outputs_;
  std::shared_ptr<Lookup> lookup_;
};

double RowsOf(LogicalOperator& scan) {
  const ScanBinding* binding = ScanBindingOf(scan);
  return binding != nullptr ? binding->collection->rows() : -1;
}

}  // namespace

void JoinByPosition(duckdb::Binder& binder, unique_ptr<LogicalOperator>& plan, unique_ptr<LogicalOperator>& op) {
  if (op->type != duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  auto& join = op->Cast<duckdb::LogicalComparisonJoin>();
  LogicalOperator& left = *BelowProjections(join.children[0]);
  LogicalOperator& right = *BelowProjections(join.children[1]);
  if (join.predicate || left.type != LogicalGet::TYPE || right.type != LogicalGet::TYPE) return;

  // The target is held in memory, so the larger grid probes; in an outer join, the side whose rows all stay.
  size_t probe_side = RowsOf(right) > RowsOf(left) ? 1 : 0;
  if (join.join_type == duckdb::JoinType::LEFT || join.join_type == duckdb::JoinType::RIGHT) {
    probe_side = join.join_type == duckdb::JoinType::LEFT ? 0 : 1;
  } else if (join.join_type != duckdb::JoinType::INNER) {
    return;
  }
  if (ScanBindingOf(probe_side == 0 ? left : right) == nullptr) return;
  PositionalJoin positional(join, probe_side);
  if (!positional.Plan(binder.context)) return;
  const duckdb::vector<duckdb::ColumnBinding> columns = join.GetColumnBindings();
  auto expressions = positional.Apply();
  ReplaceOperator(plan, op, columns, binder.GenerateTableIndex(), std::move(expressions),
                  std::move(BelowProjections(join.children[probe_side])));
}

}  // namespace beacon
