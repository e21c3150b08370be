#include "sql/arrays/scan_binding.h"

#include <algorithm>

#include "common/text.h"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_get.hpp"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::BoundReferenceExpression;
using duckdb::Expression;
using duckdb::ExpressionIterator;
using duckdb::unique_ptr;

// DuckDB tests a list by one comparison a member, unless it is left to turn it into a hash join.
bool IsLongList(const Expression& condition) {
  constexpr size_t kLongList = 32;
  const duckdb::ExpressionType type = condition.GetExpressionType();
  return (type == duckdb::ExpressionType::COMPARE_IN || type == duckdb::ExpressionType::COMPARE_NOT_IN) &&
         condition.Cast<duckdb::BoundOperatorExpression>().children.size() > kLongList;
}

}  // namespace

size_t ScanBinding::AddComputed(std::shared_ptr<const ComputedColumns> columns) {
  size_t first = collection->columns().size();
  for (const auto& earlier : computed) first += earlier->types.size();
  computed.push_back(std::move(columns));
  return first;
}

duckdb::InsertionOrderPreservingMap<std::string> ScanBinding::Describe(const std::string& function) const {
  duckdb::InsertionOrderPreservingMap<std::string> description;
  description["Function"] = duckdb::StringUtil::Upper(function);
  description["Files"] = std::to_string(collection->files().size());
  std::vector<std::string> conditions(filters.size());
  std::ranges::transform(filters, conditions.begin(),
                         [](const ScanFilter& filter) { return filter.condition->ToString(); });
  if (!conditions.empty()) description["Scan filters"] = Join(conditions, "\n");
  std::vector<std::string> joins(computed.size());
  std::ranges::transform(computed, joins.begin(), [](const auto& columns) { return columns->description; });
  if (!joins.empty()) description["Joins by position"] = Join(joins, "\n");
  if (top) description["Top rows by"] = top->key->ToString();
  return description;
}

unique_ptr<ScanBinding> ScanBinding::Clone() const {
  auto copy = duckdb::make_uniq<ScanBinding>();
  copy->key = key;
  copy->collection = collection;
  copy->names = names;
  copy->computed = computed;
  copy->top = top;
  for (const ScanFilter& filter : filters) copy->filters.push_back({filter.condition->Copy(), filter.is_hint});
  return copy;
}

bool ScanBinding::Equals(const duckdb::FunctionData& other) const {
  const auto& that = other.Cast<ScanBinding>();
  return collection == that.collection && computed == that.computed && !top && !that.top &&
         std::ranges::equal(filters, that.filters, [](const auto& a, const auto& b) {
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

ScanBinding* ScanBindingOf(duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  return dynamic_cast<ScanBinding*>(op.Cast<duckdb::LogicalGet>().bind_data.get());
}

unique_ptr<Expression> OverColumns(const Expression& expression, const duckdb::LogicalGet& get) {
  unique_ptr<Expression> copy = expression.Copy();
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
