#include "sql/arrays/reduce/inlining.h"

#include <algorithm>

#include "duckdb/optimizer/column_binding_replacer.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "sql/arrays/scan_plan.h"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::ExpressionIterator;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::unique_ptr;

size_t NodeCount(const Expression& expression) {
  size_t count = 1;
  ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { count += NodeCount(child); });
  return count;
}

}  // namespace

unique_ptr<LogicalOperator>& BelowProjections(unique_ptr<LogicalOperator>& op) {
  return op->type == LogicalOperatorType::LOGICAL_PROJECTION ? BelowProjections(op->children[0]) : op;
}

unique_ptr<Expression> Inline(const Expression& expression, const LogicalOperator& op) {
  // Each projection that uses a column twice doubles the size.
  constexpr size_t kMaxNodes = 1000;
  unique_ptr<Expression> inlined = expression.Copy();
  size_t added_nodes = 0;
  bool is_foreign = false;
  for (const LogicalOperator* at = &op; at->type == LogicalOperatorType::LOGICAL_PROJECTION;
       at = at->children[0].get()) {
    ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        inlined, [&](const BoundColumnRefExpression& column, unique_ptr<Expression>& place) {
          is_foreign |=
              column.depth != 0 || column.binding.table_index != at->Cast<duckdb::LogicalProjection>().table_index;
          if (is_foreign || added_nodes > kMaxNodes) return;
          place = at->expressions[column.binding.column_index]->Copy();
          added_nodes += NodeCount(*place) - 1;
        });
  }
  return !is_foreign && added_nodes <= kMaxNodes && IsRepeatable(*inlined) ? std::move(inlined) : nullptr;
}

unique_ptr<Expression>& WithinCompression(unique_ptr<Expression>& expression) {
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return expression;
  auto& call = expression->Cast<duckdb::BoundFunctionExpression>();
  const std::string& name = call.function.name;
  const bool is_compression = name.starts_with("__internal_compress_") || name.starts_with("__internal_decompress_");
  return is_compression ? WithinCompression(call.children[0]) : expression;
}

bool HasBindingTableFilter(const duckdb::LogicalGet& scan) {
  return std::ranges::any_of(scan.table_filters.filters, [](const auto& entry) {
    return entry.second->filter_type != duckdb::TableFilterType::OPTIONAL_FILTER;
  });
}

void ReplaceOperator(unique_ptr<LogicalOperator>& plan, unique_ptr<LogicalOperator>& op,
                     const duckdb::vector<duckdb::ColumnBinding>& columns, duckdb::idx_t table_index,
                     duckdb::vector<unique_ptr<Expression>> expressions, unique_ptr<LogicalOperator> input) {
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(table_index, std::move(expressions));
  projection->SetEstimatedCardinality(input->estimated_cardinality);
  projection->children.push_back(std::move(input));
  projection->ResolveOperatorTypes();
  op = std::move(projection);

  duckdb::ColumnBindingReplacer replacer;
  for (size_t i = 0; i < columns.size(); ++i) {
    replacer.replacement_bindings.emplace_back(columns[i], duckdb::ColumnBinding(table_index, i));
  }
  replacer.stop_operator = op.get();
  replacer.VisitOperator(*plan);
}

}  // namespace beacon
