#pragma once

#include <span>
#include <string>
#include <vector>

#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/query_node.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "duckdb/parser/tableref.hpp"

namespace duckdb {
class PivotRef;
class StarExpression;
class UpdateSetInfo;
}  // namespace duckdb

namespace beacon {

// The name of a table or view, or "" for any other source.
std::string TableName(const duckdb::TableRef& source);

// Visits, and may change, every place in a parsed statement that names a column.
// It leaves out names of anything else: tables, types, functions, named arguments.
class NameVisitor {
 public:
  virtual ~NameVisitor() = default;

  void Visit(duckdb::SQLStatement& statement);

 protected:
  // Names that the statement gives side by side.
  virtual void OnDefinitions(std::span<std::string* const> names) = 0;

  virtual void OnColumn(duckdb::ColumnRefExpression& /*column*/) {}

  // A column named outside an expression, as in USING or EXCLUDE.
  virtual void OnReference(std::string& /*name*/) {}

  // A table, view, file, table function or use of a CTE. Called in the same order on every visit.
  virtual void OnSource(duckdb::unique_ptr<duckdb::TableRef>& source) = 0;

  // The table that the statement changes, before its columns.
  virtual void OnTarget(duckdb::TableRef& /*table*/) {}
  virtual void OnTargetColumn(std::string& /*name*/) {}

  virtual void OnCommonTable(const std::string& /*name*/) {}
  virtual void OnTableAlias(const std::string& /*name*/) {}

 private:
  using Expression = duckdb::unique_ptr<duckdb::ParsedExpression>;

  void VisitCreate(duckdb::SQLStatement& statement);
  void VisitCopy(duckdb::SQLStatement& statement);
  void VisitInsert(duckdb::SQLStatement& statement);
  void VisitMerge(duckdb::SQLStatement& statement);
  void VisitAlter(duckdb::SQLStatement& statement);
  void VisitNode(duckdb::QueryNode& node);
  void VisitCommonTables(duckdb::CommonTableExpressionMap& tables);
  void VisitTable(duckdb::unique_ptr<duckdb::TableRef>& table);
  void VisitPivot(duckdb::PivotRef& pivot);
  void VisitTarget(const std::string& catalog, const std::string& schema, const std::string& name);
  void VisitAssignments(duckdb::UpdateSetInfo* assignments);
  void VisitExpression(const Expression& expression);
  void VisitExpressions(std::span<const Expression> expressions);
  void VisitSelectList(std::span<const Expression> expressions);
  void VisitSubqueries(duckdb::ParsedExpression& expression);
  void VisitStar(duckdb::StarExpression& star);
  void Define(std::span<std::string> names);
};

}  // namespace beacon
