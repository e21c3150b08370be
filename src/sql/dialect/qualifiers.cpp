#include "sql/dialect/qualifiers.h"

#include <format>
#include <map>

#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/query_node/set_operation_node.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "duckdb/parser/tableref/joinref.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"

namespace beacon {
namespace {

using duckdb::ColumnRefExpression;
using duckdb::QueryNodeType;
using duckdb::TableReferenceType;
using Expression = duckdb::unique_ptr<duckdb::ParsedExpression>;

class Resolver {
 public:
  // From the outside in: a subquery's own references are rewritten after they have been looked up.
  void Visit(duckdb::QueryNode& node) {
    if (node.type == QueryNodeType::SET_OPERATION_NODE) {
      for (const auto& branch : node.Cast<duckdb::SetOperationNode>().children) Visit(*branch);
    }
    if (node.type != QueryNodeType::SELECT_NODE) return;
    auto& select = node.Cast<duckdb::SelectNode>();
    Scope scope;
    Gather(*select.from_table, scope);
    const auto rewrite = [&](Expression& expression) { Rewrite(expression, scope); };
    for (Expression* condition : scope.conditions) rewrite(*condition);
    std::ranges::for_each(select.select_list, rewrite);
    std::ranges::for_each(select.groups.group_expressions, rewrite);
    for (Expression* clause : {&select.where_clause, &select.having, &select.qualify}) rewrite(*clause);
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeModifiers(node, rewrite);
    for (duckdb::QueryNode* subquery : scope.subqueries) Visit(*subquery);
  }

  bool has_changed = false;

 private:
  struct Scope {
    std::map<std::vector<std::string>, duckdb::vector<std::string>> columns;
    std::vector<Expression*> conditions;
    std::vector<duckdb::QueryNode*> subqueries;
  };

  void Gather(duckdb::TableRef& source, Scope& scope) {
    if (source.type == TableReferenceType::JOIN) {
      auto& join = source.Cast<duckdb::JoinRef>();
      Gather(*join.left, scope);
      Gather(*join.right, scope);
      scope.conditions.push_back(&join.condition);
    }
    if (source.type != TableReferenceType::SUBQUERY) return;
    duckdb::QueryNode& inner = *source.Cast<duckdb::SubqueryRef>().subquery->node;
    scope.subqueries.push_back(&inner);
    if (!source.alias.empty() || inner.type != QueryNodeType::SELECT_NODE) return;
    source.alias = std::format("subquery {}", ++subqueries_);
    duckdb::case_insensitive_map_t<int> uses;
    for (const Expression& item : inner.Cast<duckdb::SelectNode>().select_list) {
      if (item->GetExpressionClass() != duckdb::ExpressionClass::COLUMN_REF || item->HasAlias()) continue;
      const auto& column = item->Cast<ColumnRefExpression>();
      if (uses[column.GetColumnName()]++ > 0)
        item->SetAlias(std::format("{} {}", column.GetColumnName(), uses[column.GetColumnName()]));
      if (column.IsQualified())
        scope.columns[column.column_names] = {source.alias,
                                              item->HasAlias() ? item->GetAlias() : column.GetColumnName()};
    }
  }

  void Rewrite(Expression& expression, const Scope& scope) {
    if (!expression) return;
    duckdb::ParsedExpressionIterator::VisitExpressionMutable<ColumnRefExpression>(
        *expression, [&](ColumnRefExpression& column) {
          const auto found = scope.columns.find(column.column_names);
          if (found == scope.columns.end()) return;
          if (&column == expression.get() && !column.HasAlias()) column.SetAlias(column.GetColumnName());
          column.column_names = found->second;
          has_changed = true;
        });
  }

  size_t subqueries_ = 0;
};

}  // namespace

bool ResolveInnerQualifiers(duckdb::SQLStatement& statement) {
  Resolver resolver;
  if (statement.type == duckdb::StatementType::SELECT_STATEMENT)
    resolver.Visit(*statement.Cast<duckdb::SelectStatement>().node);
  return resolver.has_changed;
}

}  // namespace beacon
