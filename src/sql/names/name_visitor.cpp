#include "sql/names/name_visitor.h"

#include "duckdb/parser/expression/list.hpp"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/parsed_data/create_type_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/query_node/list.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/statement/merge_into_statement.hpp"
#include "duckdb/parser/tableref/list.hpp"

namespace beacon {

using duckdb::ExpressionClass;
using duckdb::ParsedExpressionIterator;
using duckdb::QueryNodeType;
using duckdb::StatementType;
using duckdb::TableReferenceType;

std::string TableName(const duckdb::TableRef& source) {
  return source.type == TableReferenceType::BASE_TABLE ? source.Cast<duckdb::BaseTableRef>().table_name : "";
}

void NameVisitor::Visit(duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case StatementType::SELECT_STATEMENT:
      VisitNode(*statement.Cast<duckdb::SelectStatement>().node);
      break;
    case StatementType::EXPLAIN_STATEMENT:
      Visit(*statement.Cast<duckdb::ExplainStatement>().stmt);
      break;
    case StatementType::PREPARE_STATEMENT:
      Visit(*statement.Cast<duckdb::PrepareStatement>().statement);
      break;
    case StatementType::SET_STATEMENT:
      if (statement.Cast<duckdb::SetStatement>().set_type == duckdb::SetType::SET) {
        VisitSubqueries(*statement.Cast<duckdb::SetVariableStatement>().value);
      }
      break;
    case StatementType::CREATE_STATEMENT:
      VisitCreate(statement);
      break;
    case StatementType::COPY_STATEMENT:
      VisitCopy(statement);
      break;
    case StatementType::INSERT_STATEMENT:
      VisitInsert(statement);
      break;
    case StatementType::MERGE_INTO_STATEMENT:
      VisitMerge(statement);
      break;
    case StatementType::ALTER_STATEMENT:
      VisitAlter(statement);
      break;
    case StatementType::UPDATE_STATEMENT: {
      auto& update = statement.Cast<duckdb::UpdateStatement>();
      VisitCommonTables(update.cte_map);
      OnTarget(*update.table);
      VisitTable(update.from_table);
      VisitAssignments(update.set_info.get());
      VisitSelectList(update.returning_list);
      break;
    }
    case StatementType::DELETE_STATEMENT: {
      auto& deletion = statement.Cast<duckdb::DeleteStatement>();
      VisitCommonTables(deletion.cte_map);
      OnTarget(*deletion.table);
      for (auto& table : deletion.using_clauses) VisitTable(table);
      VisitExpression(deletion.condition);
      VisitSelectList(deletion.returning_list);
      break;
    }
    default:
      break;
  }
}

void NameVisitor::VisitCreate(duckdb::SQLStatement& statement) {
  duckdb::CreateInfo& info = *statement.Cast<duckdb::CreateStatement>().info;
  if (info.type == duckdb::CatalogType::TABLE_ENTRY) {
    if (auto& query = info.Cast<duckdb::CreateTableInfo>().query) Visit(*query);
  } else if (info.type == duckdb::CatalogType::TYPE_ENTRY) {
    if (auto& query = info.Cast<duckdb::CreateTypeInfo>().query) Visit(*query);
  } else if (info.type == duckdb::CatalogType::VIEW_ENTRY) {
    auto& view = info.Cast<duckdb::CreateViewInfo>();
    Define(view.aliases);
    Visit(*view.query);
  }
}

void NameVisitor::VisitCopy(duckdb::SQLStatement& statement) {
  duckdb::CopyInfo& copy = *statement.Cast<duckdb::CopyStatement>().info;
  if (copy.select_statement) {
    VisitNode(*copy.select_statement);
  } else {
    VisitTarget(copy.catalog, copy.schema, copy.table);
    for (std::string& column : copy.select_list) OnTargetColumn(column);
  }
  if (const auto columns = copy.parsed_options.find("partition_by"); columns != copy.parsed_options.end()) {
    VisitExpression(columns->second);
  }
}

void NameVisitor::VisitInsert(duckdb::SQLStatement& statement) {
  auto& insert = statement.Cast<duckdb::InsertStatement>();
  VisitCommonTables(insert.cte_map);
  VisitTarget(insert.catalog, insert.schema, insert.table);
  for (std::string& column : insert.columns) OnTargetColumn(column);
  if (insert.select_statement) Visit(*insert.select_statement);
  if (const auto& conflict = insert.on_conflict_info) {
    for (std::string& column : conflict->indexed_columns) OnTargetColumn(column);
    VisitAssignments(conflict->set_info.get());
    VisitExpression(conflict->condition);
  }
  VisitSelectList(insert.returning_list);
}

void NameVisitor::VisitMerge(duckdb::SQLStatement& statement) {
  auto& merge = statement.Cast<duckdb::MergeIntoStatement>();
  VisitCommonTables(merge.cte_map);
  OnTarget(*merge.target);
  VisitTable(merge.source);
  VisitExpression(merge.join_condition);
  for (std::string& column : merge.using_columns) OnReference(column);
  for (const auto& [condition, actions] : merge.actions) {
    for (const auto& action : actions) {
      VisitExpression(action->condition);
      VisitAssignments(action->update_info.get());
      for (std::string& column : action->insert_columns) OnTargetColumn(column);
      VisitExpressions(action->expressions);
    }
  }
  VisitSelectList(merge.returning_list);
}

void NameVisitor::VisitAlter(duckdb::SQLStatement& statement) {
  duckdb::AlterInfo& info = *statement.Cast<duckdb::AlterStatement>().info;
  if (info.type != duckdb::AlterType::ALTER_TABLE) return;
  VisitTarget(info.catalog, info.schema, info.name);
  const duckdb::AlterTableType type = info.Cast<duckdb::AlterTableInfo>().alter_table_type;
  if (type == duckdb::AlterTableType::RENAME_COLUMN) OnTargetColumn(info.Cast<duckdb::RenameColumnInfo>().old_name);
  if (type == duckdb::AlterTableType::REMOVE_COLUMN)
    OnTargetColumn(info.Cast<duckdb::RemoveColumnInfo>().removed_column);
}

void NameVisitor::VisitNode(duckdb::QueryNode& node) {
  VisitCommonTables(node.cte_map);
  if (node.type == QueryNodeType::SELECT_NODE) {
    auto& select = node.Cast<duckdb::SelectNode>();
    VisitTable(select.from_table);
    VisitSelectList(select.select_list);
    VisitExpression(select.where_clause);
    VisitExpressions(select.groups.group_expressions);
    VisitExpression(select.having);
    VisitExpression(select.qualify);
  } else if (node.type == QueryNodeType::SET_OPERATION_NODE) {
    for (const auto& child : node.Cast<duckdb::SetOperationNode>().children) VisitNode(*child);
  } else if (node.type == QueryNodeType::RECURSIVE_CTE_NODE) {
    auto& recursion = node.Cast<duckdb::RecursiveCTENode>();
    Define(recursion.aliases);
    VisitExpressions(recursion.key_targets);
    VisitNode(*recursion.left);
    VisitNode(*recursion.right);
  }
  ParsedExpressionIterator::EnumerateQueryNodeModifiers(node, [&](const Expression& child) { VisitExpression(child); });
}

void NameVisitor::VisitCommonTables(duckdb::CommonTableExpressionMap& tables) {
  for (auto& [name, table] : tables.map) {
    OnCommonTable(name);
    Define(table->aliases);
    VisitExpressions(table->key_targets);
    Visit(*table->query);
  }
}

void NameVisitor::VisitTable(duckdb::unique_ptr<duckdb::TableRef>& table) {
  if (!table) return;
  OnTableAlias(table->alias);
  Define(table->column_name_alias);
  switch (table->type) {
    case TableReferenceType::TABLE_FUNCTION:
      // Bare words among the arguments are options, not columns, except in a lateral call such as unnest(x).
      if (auto& call = table->Cast<duckdb::TableFunctionRef>().function;
          call->Cast<duckdb::FunctionExpression>().function_name.starts_with("read_")) {
        VisitSubqueries(*call);
      } else {
        VisitExpression(call);
      }
      OnSource(table);
      break;
    case TableReferenceType::BASE_TABLE:
      OnSource(table);
      break;
    case TableReferenceType::SUBQUERY:
      Visit(*table->Cast<duckdb::SubqueryRef>().subquery);
      break;
    case TableReferenceType::JOIN: {
      auto& join = table->Cast<duckdb::JoinRef>();
      VisitTable(join.left);
      VisitTable(join.right);
      VisitExpression(join.condition);
      for (std::string& column : join.using_columns) OnReference(column);
      break;
    }
    case TableReferenceType::EXPRESSION_LIST:
      for (const auto& row : table->Cast<duckdb::ExpressionListRef>().values) VisitExpressions(row);
      break;
    case TableReferenceType::PIVOT:
      VisitPivot(table->Cast<duckdb::PivotRef>());
      break;
    case TableReferenceType::SHOW_REF:
      if (const auto& query = table->Cast<duckdb::ShowRef>().query) VisitNode(*query);
      break;
    default:
      break;
  }
}

void NameVisitor::VisitPivot(duckdb::PivotRef& pivot) {
  VisitTable(pivot.source);
  VisitExpressions(pivot.aggregates);
  Define(pivot.unpivot_names);
  for (std::string& group : pivot.groups) OnReference(group);
  for (duckdb::PivotColumn& column : pivot.pivots) {
    VisitExpressions(column.pivot_expressions);
    Define(column.unpivot_names);
    for (const duckdb::PivotColumnEntry& entry : column.entries) VisitExpression(entry.expr);
  }
}

void NameVisitor::VisitTarget(const std::string& catalog, const std::string& schema, const std::string& name) {
  duckdb::BaseTableRef table;
  table.catalog_name = catalog;
  table.schema_name = schema;
  table.table_name = name;
  OnTarget(table);
}

void NameVisitor::VisitAssignments(duckdb::UpdateSetInfo* assignments) {
  if (assignments == nullptr) return;
  for (std::string& column : assignments->columns) OnTargetColumn(column);
  VisitExpressions(assignments->expressions);
  VisitExpression(assignments->condition);
}

void NameVisitor::VisitExpression(const Expression& expression) {
  if (!expression) return;
  const ExpressionClass kind = expression->GetExpressionClass();
  if (kind == ExpressionClass::COLUMN_REF) OnColumn(expression->Cast<duckdb::ColumnRefExpression>());
  if (kind == ExpressionClass::SUBQUERY) Visit(*expression->Cast<duckdb::SubqueryExpression>().subquery);
  if (kind == ExpressionClass::STAR) VisitStar(expression->Cast<duckdb::StarExpression>());
  ParsedExpressionIterator::EnumerateChildren(*expression, [&](Expression& child) { VisitExpression(child); });
}

void NameVisitor::VisitExpressions(std::span<const Expression> expressions) {
  for (const Expression& expression : expressions) VisitExpression(expression);
}

void NameVisitor::VisitSelectList(std::span<const Expression> expressions) {
  VisitExpressions(expressions);
  std::vector<std::string*> aliases;
  for (const Expression& expression : expressions) {
    if (!expression->alias.empty()) aliases.push_back(&expression->alias);
  }
  OnDefinitions(aliases);
}

void NameVisitor::VisitSubqueries(duckdb::ParsedExpression& expression) {
  ParsedExpressionIterator::VisitExpressionMutable<duckdb::SubqueryExpression>(
      expression, [&](duckdb::SubqueryExpression& subquery) { Visit(*subquery.subquery); });
}

// The lists are keyed by name, so they are built anew.
void NameVisitor::VisitStar(duckdb::StarExpression& star) {
  for (duckdb::QualifiedColumnName name : std::exchange(star.exclude_list, {})) {
    OnReference(name.column);
    star.exclude_list.insert(std::move(name));
  }
  for (auto& [old_name, replacement] : std::exchange(star.replace_list, {})) {
    std::string name = old_name;
    OnReference(name);
    star.replace_list.emplace(std::move(name), std::move(replacement));
  }
  for (auto& [old_name, new_name] : std::exchange(star.rename_list, {})) {
    duckdb::QualifiedColumnName name = old_name;
    OnReference(name.column);
    Define({&new_name, 1});
    star.rename_list.emplace(std::move(name), std::move(new_name));
  }
}

void NameVisitor::Define(std::span<std::string> names) {
  std::vector<std::string*> pointers;
  for (std::string& name : names) pointers.push_back(&name);
  OnDefinitions(pointers);
}

}  // namespace beacon
