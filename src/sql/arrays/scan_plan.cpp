#include "sql/arrays/scan_plan.h"

#include <algorithm>

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/optional_filter.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/range_conditions.h"
#include "sql/arrays/terms/formula.h"

namespace beacon {
namespace {

using duckdb::BoundReferenceExpression;
using duckdb::Expression;
using duckdb::ExpressionIterator;
using duckdb::TableFilterType;
using duckdb::unique_ptr;

bool HasDynamicFilter(const duckdb::TableFilter& filter) {
  switch (filter.filter_type) {
    case TableFilterType::OPTIONAL_FILTER:
      return HasDynamicFilter(*filter.Cast<duckdb::OptionalFilter>().child_filter);
    case TableFilterType::CONJUNCTION_OR:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters,
                                 [](const auto& child) { return HasDynamicFilter(*child); });
    default:
      return filter.filter_type == TableFilterType::DYNAMIC_FILTER;
  }
}

void ForEachConjunct(const duckdb::TableFilter& filter, const std::function<void(const duckdb::TableFilter&)>& visit) {
  if (filter.filter_type != TableFilterType::CONJUNCTION_AND) {
    visit(filter);
    return;
  }
  for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) ForEachConjunct(*part, visit);
}

}  // namespace

ScanPlan::ScanPlan(duckdb::ClientContext& context, const ScanBinding& binding) : binding_(binding) {
  request_.prune = IsSettingOn(context, kPruningSetting);
  for (const ScanFilter& filter : binding.filters) {
    const Condition& condition = conditions_.emplace_back(OverSlots(*filter.condition));
    request_.predicates.push_back({SlotsOf(*condition.expression), filter.is_hint});
  }
}

size_t ScanPlan::SlotOf(size_t column) {
  if (const auto known = slot_of_column_.find(column); known != slot_of_column_.end()) return known->second;
  const std::vector<Column>& stored = binding_.collection->columns();
  if (column < stored.size()) {
    slots_.push_back({ToLogicalType(stored[column].type)});
    request_.slots.push_back({.column = column});
  } else {
    auto computed = binding_.computed.begin();
    size_t index = column - stored.size();
    for (; index >= (*computed)->types.size(); ++computed) index -= (*computed)->types.size();
    ScanSlot slot;
    for (const size_t placing : (*computed)->placing_columns) slot.placing_slots.push_back(SlotOf(placing));
    slots_.push_back({(*computed)->types[index], computed->get(), index});
    request_.slots.push_back(std::move(slot));
  }
  return slot_of_column_[column] = slots_.size() - 1;
}

void ScanPlan::Compute(duckdb::ClientContext& context) {
  std::map<const ComputedColumns*, std::shared_ptr<const ComputedValues>> values;
  for (SlotSpec& slot : slots_) {
    if (slot.computed == nullptr) continue;
    if (!values.contains(slot.computed)) values[slot.computed] = slot.computed->Compute(context);
    slot.values = values[slot.computed];
  }
}

unique_ptr<Expression> ScanPlan::OverSlots(const Expression& expression) {
  unique_ptr<Expression> copy = expression.Copy();
  ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
      copy, [&](BoundReferenceExpression& reference, unique_ptr<Expression>& /*place*/) {
        reference.index = SlotOf(reference.index);
      });
  return copy;
}

void ScanPlan::AddTableFilters(const duckdb::vector<duckdb::ColumnIndex>& columns,
                               const duckdb::TableFilterSet& filters) {
  for (const auto& [position, filter] : filters.filters)
    AddTableFilter(ColumnOfId(columns[position].GetPrimaryIndex()), *filter);
}

void ScanPlan::AddTableFilter(size_t column, const duckdb::TableFilter& filter) {
  const size_t slot = SlotOf(column);
  ForEachConjunct(filter, [&](const duckdb::TableFilter& part) {
    const bool is_optional = part.filter_type == TableFilterType::OPTIONAL_FILTER;
    if (is_optional && !request_.prune) return;
    Condition& condition =
        conditions_.emplace_back(duckdb::make_uniq<BoundReferenceExpression>(slots_[slot].type, slot));
    if (HasDynamicFilter(part)) {
      condition.changing = &part;
    } else {
      condition.expression = part.ToExpression(*condition.expression);
    }
    // A top-N's bound soon lets almost no row pass, so it is worth testing on the rows too.
    request_.predicates.push_back({{slot}, is_optional && condition.changing == nullptr});
  });
}

RangeTest ScanPlan::RangeTestIn(duckdb::ClientContext& context) const {
  return [this, &context](size_t predicate, const RangesBySlot& ranges, std::span<uint8_t> keep) {
    TestRanges(context, *ConditionNow(predicate), ranges, keep);
  };
}

unique_ptr<Expression> ScanPlan::ConditionNow(size_t predicate) const {
  const Condition& condition = conditions_[predicate];
  return IsChanging(predicate) ? condition.changing->ToExpression(*condition.expression) : condition.expression->Copy();
}

void RemoveChangingFilters(duckdb::TableFilterSet& filters) {
  duckdb::TableFilterSet kept;
  for (auto& [number, filter] : filters.filters) {
    const duckdb::ColumnIndex column(number);
    ForEachConjunct(*filter, [&](const duckdb::TableFilter& part) {
      if (!HasDynamicFilter(part)) kept.PushFilter(column, part.Copy());
    });
  }
  filters = std::move(kept);
}

}  // namespace beacon
