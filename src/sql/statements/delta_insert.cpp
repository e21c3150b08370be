#include "sql/statements/delta_insert.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/parser/tableref/expressionlistref.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "duckdb/planner/binder.hpp"
#include "sql/catalog/stored_tables.h"
#include "sql/names/survey.h"

namespace beacon {
namespace {

// Each value is cast to its column's type, as for any other table, and not to what it shares with those of other rows.
void ExpectColumnTypes(duckdb::ClientContext& context, duckdb::TableRef& reader,
                       const duckdb::vector<std::string>& listed, duckdb::ExpressionListRef& rows) {
  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  context.RunFunctionInTransaction([&] {
    const duckdb::unique_ptr<duckdb::SQLStatement> query = SelectAllFrom(reader.Copy());
    duckdb::BoundStatement bound = duckdb::Binder::CreateBinder(context)->Bind(*query);
    names = std::move(bound.names);
    types = std::move(bound.types);
  });
  const duckdb::vector<std::string>& wanted = listed.empty() ? names : listed;
  duckdb::vector<duckdb::LogicalType> expected;
  for (const std::string& name : wanted) {
    const size_t column = std::ranges::find(names, AsciiLower(name), AsciiLower) - names.begin();
    if (column < names.size()) expected.push_back(types[column]);
  }
  // Binding the INSERT explains any mismatch.
  if (expected.size() != wanted.size() || expected.size() != rows.values[0].size()) return;
  rows.expected_types = std::move(expected);
  rows.expected_names = wanted;
}

}  // namespace

void RedirectDeltaInsert(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement>& statement) {
  if (statement->type != duckdb::StatementType::INSERT_STATEMENT) return;
  auto& insert = statement->Cast<duckdb::InsertStatement>();
  const std::optional<StoredTable> table = FindStoredTable(context, {insert.catalog, insert.schema, insert.table});
  if (!table || !table->reader) return;
  const auto& call = table->reader->Cast<duckdb::TableFunctionRef>().function->Cast<duckdb::FunctionExpression>();
  if (call.function_name != "read_delta") return;
  if (call.children.size() > 1) throw Error("'{}' is pinned to a version, and cannot be written", insert.table);
  if (!insert.select_statement || insert.on_conflict_info || !insert.returning_list.empty())
    throw Error("an INSERT into a Delta table has no DEFAULT VALUES, ON CONFLICT or RETURNING");
  if (!context.transaction.IsAutoCommit())
    throw Error("an INSERT into a Delta table commits at once, so it cannot be part of a transaction");
  if (auto rows = insert.GetValuesList()) ExpectColumnTypes(context, *table->reader, insert.columns, *rows);

  auto copy = duckdb::make_uniq<duckdb::CopyStatement>();
  copy->query = insert.query;
  copy->named_param_map = insert.named_param_map;
  duckdb::CopyInfo& info = *copy->info;
  info.is_from = false;
  info.format = kDeltaInsertFormat;
  info.is_format_auto_detected = false;
  info.file_path = call.children[0]->Cast<duckdb::ConstantExpression>().value.ToString();
  info.options["table"] = {info.file_path};
  if (!insert.columns.empty()) info.options["columns"].assign(insert.columns.begin(), insert.columns.end());
  if (insert.column_order == duckdb::InsertColumnOrder::INSERT_BY_NAME)
    info.options["by_name"] = {duckdb::Value::BOOLEAN(true)};
  if (!insert.cte_map.map.empty()) {
    insert.select_statement = SelectAllFrom(duckdb::make_uniq<duckdb::SubqueryRef>(std::move(insert.select_statement)));
    insert.select_statement->node->cte_map = std::move(insert.cte_map);
  }
  info.select_statement = std::move(insert.select_statement->node);
  statement = std::move(copy);
}

}  // namespace beacon
