#include "sql/arrays/scan_plan.h"

#include <algorithm>

#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/optional_filter.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/terms/formula.h"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::BoundReferenceExpression;
using duckdb::Expression;
using duckdb::ExpressionIterator;
using duckdb::TableFilterType;
using duckdb::unique_ptr;

// DuckDB tests a list by one comparison a member, unless it is left to turn it into a hash join.
bool IsLongList(const Expression& condition) {
  constexpr size_t kLongList = 32;
  const duckdb::ExpressionType type = condition.GetExpressionType();
  return (type == duckdb::ExpressionType::COMPARE_IN || type == duckdb::ExpressionType::COMPARE_NOT_IN) &&
         condition.Cast<duckdb::BoundOperatorExpression>().children.size() > kLongList;
}

// Null if the condition reads anything but the columns of `get`.
unique_ptr<Expression> OverColumns(const Expression& condition, const duckdb::LogicalGet& get) {
  unique_ptr<Expression> copy = condition.Copy();
  bool is_foreign = false;
  ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      copy, [&](const BoundColumnRefExpression& column, unique_ptr<Expression>& place) {
        is_foreign |= column.depth != 0 || column.binding.table_index != get.table_index;
        if (is_foreign) return;
        const duckdb::ColumnIndex& id = get.GetColumnIds()[column.binding.column_index];
        place = duckdb::make_uniq<BoundReferenceExpression>(get.GetColumnName(id), column.return_type,
                                                            ColumnOfId(id.GetPrimaryIndex()));
      });
  return is_foreign ? nullptr : std::move(copy);
}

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

unique_ptr<duckdb::FunctionData> ScanBinding::Copy() const {
  auto copy = duckdb::make_uniq<ScanBinding>();
  copy->key = key;
  copy->collection = collection;
  copy->names = names;
  for (const ScanFilter& filter : filters) copy->filters.push_back({filter.condition->Copy(), filter.is_hint});
  return copy;
}

bool ScanBinding::Equals(const duckdb::FunctionData& other) const {
  const auto& that = other.Cast<ScanBinding>();
  return collection == that.collection && std::ranges::equal(filters, that.filters, [](const auto& a, const auto& b) {
           return a.is_hint == b.is_hint && a.condition->Equals(*b.condition);
         });
}

void ScanBinding::Absorb(const duckdb::LogicalGet& get, duckdb::vector<unique_ptr<Expression>>& conditions) {
  std::erase_if(conditions, [&](const unique_ptr<Expression>& condition) {
    unique_ptr<Expression> own = IsRepeatable(*condition) ? OverColumns(*condition, get) : nullptr;
    if (!own) return false;
    const bool is_hint = IsLongList(*own);
    if (std::ranges::none_of(filters, [&](const ScanFilter& filter) { return filter.condition->Equals(*own); })) {
      filters.push_back({std::move(own), is_hint});
    }
    return !is_hint;
  });
  // As in DuckDB, a condition that can fail sees only the rows that have passed those that cannot.
  std::ranges::stable_partition(filters, [](const ScanFilter& filter) { return !filter.condition->CanThrow(); });
}

duckdb::column_t HiddenColumnId(size_t column) { return duckdb::VIRTUAL_COLUMN_START + column; }

size_t ColumnOfId(duckdb::column_t id) { return duckdb::IsVirtualColumn(id) ? id - duckdb::VIRTUAL_COLUMN_START : id; }

ScanPlan::ScanPlan(duckdb::ClientContext& context, const ScanBinding& binding) : collection_(*binding.collection) {
  request_.prune = IsSettingOn(context, kPruningSetting);
  for (const ScanFilter& filter : binding.filters) {
    const Condition& condition = conditions_.emplace_back(OverSlots(*filter.condition));
    request_.predicates.push_back({SlotsOf(*condition.expression), filter.is_hint});
  }
}

size_t ScanPlan::SlotOf(size_t column) {
  const auto [slot, is_new] = slots_.try_emplace(column, request_.columns.size());
  if (is_new) {
    request_.columns.push_back(column);
    slot_types_.push_back(ToLogicalType(collection_.columns().at(column).type));
  }
  return slot->second;
}

unique_ptr<Expression> ScanPlan::OverSlots(const Expression& expression) {
  unique_ptr<Expression> copy = expression.Copy();
  ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
      copy, [&](BoundReferenceExpression& reference, unique_ptr<Expression>& /*place*/) {
        reference.index = SlotOf(reference.index);
      });
  return copy;
}

void ScanPlan::AddTableFilter(size_t column, const duckdb::TableFilter& filter) {
  const size_t slot = SlotOf(column);
  ForEachConjunct(filter, [&](const duckdb::TableFilter& part) {
    const bool is_optional = part.filter_type == TableFilterType::OPTIONAL_FILTER;
    if (is_optional && !request_.prune) return;
    Condition& condition =
        conditions_.emplace_back(duckdb::make_uniq<BoundReferenceExpression>(slot_types_[slot], slot));
    if (HasDynamicFilter(part)) {
      condition.changing = &part;
    } else {
      condition.expression = part.ToExpression(*condition.expression);
    }
    // A top-N's bound soon lets almost no row pass, so it is worth testing on the rows too.
    request_.predicates.push_back({{slot}, is_optional && condition.changing == nullptr});
  });
}

unique_ptr<Expression> ScanPlan::ConditionNow(size_t predicate) const {
  const Condition& condition = conditions_[predicate];
  return IsChanging(predicate) ? condition.changing->ToExpression(*condition.expression) : condition.expression->Copy();
}

ScanBinding* ScanBindingOf(duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  return dynamic_cast<ScanBinding*>(op.Cast<duckdb::LogicalGet>().bind_data.get());
}

void RemoveChangingFilters(duckdb::TableFilterSet& filters) {
  duckdb::TableFilterSet kept;
  for (auto& [column, filter] : filters.filters) {
    ForEachConjunct(*filter, [&](const duckdb::TableFilter& part) {
      if (!HasDynamicFilter(part)) kept.PushFilter(duckdb::ColumnIndex(column), part.Copy());
    });
  }
  filters = std::move(kept);
}

bool IsRepeatable(const Expression& expression) {
  // IsVolatile does not look inside lambdas.
  bool has_lambda = false;
  const auto visit = [&](const auto& self, const Expression& node) -> void {
    has_lambda |= node.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION &&
                  node.Cast<duckdb::BoundFunctionExpression>().function.HasBindLambdaCallback();
    ExpressionIterator::EnumerateChildren(node, [&](const Expression& child) { self(self, child); });
  };
  visit(visit, expression);
  return !has_lambda && !expression.IsVolatile() && !expression.HasParameter() && !expression.HasSubquery();
}

}  // namespace beacon
