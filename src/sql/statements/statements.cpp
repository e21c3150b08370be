#include "sql/statements/statements.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "sql/access/access_statements.h"
#include "sql/access/session_access.h"
#include "sql/catalog/stored_tables.h"
#include "sql/persistent_secrets.h"
#include "sql/statements/delta_insert.h"
#include "sql/statements/external_table.h"
#include "sql/statements/remote_statements.h"
#include "storage/store.h"

namespace beacon {
namespace {

using duckdb::ClientContext;

Statements ParseAsItIs(ClientContext& context, const StatementText& text) {
  return context.ParseStatements(text.sql());
}

void SetCopyOption(const std::string& name, const std::vector<std::string>& texts, duckdb::CopyInfo& info) {
  const duckdb::vector<duckdb::Value> values(texts.begin(), texts.end());
  info.parsed_options[name] = duckdb::make_uniq<duckdb::ConstantExpression>(
      texts.size() == 1 ? values[0] : duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, values));
}

// COPY ... TO 'path' [STORED AS format] [PARTITIONED BY (columns)] [OPTIONS (...)]
Statements ParseCopy(ClientContext& context, StatementText& text) {
  const std::span<const Token> tokens = text.tokens();
  size_t tail = 0;
  for (int depth = 0; tail < tokens.size(); ++tail) {
    if (depth == 0 && tail >= 2 && tokens[tail - 2].word == "to" &&
        tokens[tail].IsOneOf({"stored", "partitioned", "options"}))
      break;
    depth += static_cast<int>(tokens[tail].word == "(") - static_cast<int>(tokens[tail].word == ")");
  }
  if (tail == tokens.size()) return ParseAsItIs(context, text);
  text.Overwrite(tokens[tail].start, text.end(), "");
  Statements statements = ParseAsItIs(context, text);
  duckdb::CopyInfo& info = *statements.back()->Cast<duckdb::CopyStatement>().info;
  for (TokenCursor cursor(text.script(), tokens.subspan(tail)); !cursor.is_at_end();) {
    if (cursor.Take({"stored", "as"})) {
      SetCopyOption("format", {cursor.Text("a format")}, info);
    } else if (cursor.Take({"partitioned", "by", "("})) {
      std::vector<std::string> columns{cursor.Text("a column")};
      while (cursor.Take({","})) columns.push_back(cursor.Text("a column"));
      cursor.Expect({")"});
      info.options["partition_by"].assign(columns.begin(), columns.end());
    } else if (cursor.Take({"options"})) {
      for (const auto& [key, value] : cursor.Options()) SetCopyOption(OptionName(key), {value}, info);
    } else {
      cursor.Fail("STORED AS, PARTITIONED BY or OPTIONS");
    }
  }
  return statements;
}

// It is a table that remembers the statement that made it.
Statements ParseMaterializedView(ClientContext& context, StatementText& text, std::span<const Token> keywords) {
  text.Overwrite(keywords[0].start, keywords[1].end, "TABLE");
  Statements statements = ParseAsItIs(context, text);
  auto& table = statements.back()->Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateTableInfo>();
  if (!table.query) throw Error("expected AS and a query after the name of the materialized view");
  table.tags[kMaterializedViewTag] = text.Original();
  return statements;
}

// An export creates its schemas, but `public` is always there.
Statements ParseImport(ClientContext& context, const StatementText& text) {
  Statements statements = ParseAsItIs(context, text);
  for (const auto& statement : statements) {
    if (statement->type != duckdb::StatementType::CREATE_STATEMENT) continue;
    duckdb::CreateInfo& info = *statement->Cast<duckdb::CreateStatement>().info;
    if (info.type == duckdb::CatalogType::SCHEMA_ENTRY) info.on_conflict = duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
  }
  return statements;
}

// REFRESH [MATERIALIZED VIEW] name
Statements ParseRefresh(ClientContext& context, TokenCursor& cursor) {
  cursor.Take({"materialized", "view"});
  const std::vector<std::string> name = cursor.QualifiedName("the name of a materialized view");
  cursor.ExpectEnd();
  const std::optional<StoredTable> view = FindStoredTable(context, QualifiedNameOf(name));
  if (!view || view->definition.empty()) throw Error("there is no materialized view '{}'", Join(name, "."));
  StatementText definition = SplitScript(view->definition).at(0);
  Statements statements = ParseStatement(context, definition);
  auto& table = statements.back()->Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateTableInfo>();
  table.catalog = view->name.catalog;
  table.schema = view->name.schema;
  table.table = view->name.name;
  table.on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
  return statements;
}

// The query that a SHOW of ours stands for, or "". DuckDB's own list of tables is for the admin.
std::string QueryOfShow(ClientContext& context, const TokenCursor& cursor) {
  const auto is = [&](std::initializer_list<std::string_view> words) {
    return cursor.IsAt(words) && cursor.rest().size() == words.size();
  };
  for (const std::string_view what : {"users", "roles", "grants", "secrets"}) {
    if (is({"show", what})) return std::format("FROM list_{}()", what);
  }
  if (!SessionAccess::Of(context).is_restricted()) return "";
  if (is({"show", "all", "tables"})) return "FROM list_tables()";
  return is({"show", "tables"})
             ? "SELECT name FROM list_tables() WHERE catalog = current_database() AND schema = current_schema()"
             : "";
}

}  // namespace

Statements ParseStatement(ClientContext& context, StatementText& text) {
  TokenCursor cursor(text.script(), text.tokens());
  if (RunAccessStatement(context, cursor)) return {};
  if (const std::string query = QueryOfShow(context, cursor); !query.empty()) return context.ParseStatements(query);
  if (cursor.IsAt({"copy"})) return ParseCopy(context, text);
  if (cursor.IsAt({"import"})) return ParseImport(context, text);
  if (cursor.Take({"attach"}) && RemoteStatements::Of(context).Attach(context, cursor)) return {};
  if (cursor.Take({"refresh"})) return ParseRefresh(context, cursor);
  if (cursor.Take({"create"})) {
    const bool replaces = cursor.Take({"or", "replace"});
    if (cursor.IsAt({"materialized", "view"})) return ParseMaterializedView(context, text, cursor.rest());
    if (cursor.Take({"external", "table"})) return ParseExternalTable(context, cursor, replaces);
  } else if (cursor.Take({"drop"}) && (cursor.IsAt({"materialized", "view"}) || cursor.IsAt({"external", "table"}))) {
    text.Overwrite(cursor.rest()[0].start, cursor.rest()[1].end, "TABLE");
  }
  Statements statements = ParseAsItIs(context, text);
  if (statements.size() == 1 && RunPersistentSecretStatement(context, *statements[0])) return {};
  if (!statements.empty()) RedirectDeltaInsert(context, statements.back());
  return statements;
}

void RedirectTo(const OutputTarget& target, duckdb::unique_ptr<duckdb::SQLStatement>& query) {
  if (query->type != duckdb::StatementType::SELECT_STATEMENT)
    throw Error("only the result of a query can be written to a file, and the last statement is none");
  auto copy = duckdb::make_uniq<duckdb::CopyStatement>();
  copy->query = query->query;
  copy->named_param_map = query->named_param_map;
  copy->info->is_from = false;
  copy->info->file_path = target.path;
  copy->info->select_statement = std::move(query->Cast<duckdb::SelectStatement>().node);
  for (const auto& [name, values] : target.options) SetCopyOption(name, values, *copy->info);
  std::string format = target.format;
  if (format.empty()) {
    std::string name = AsciiLower(BaseName(target.path.substr(0, target.path.find_last_not_of('/') + 1)));
    if (name.ends_with(".gz") || name.ends_with(".zst")) name.resize(name.rfind('.'));
    if (name.find('.') == std::string::npos)
      throw Error("{}: it needs an ending that tells its format, such as .parquet, .nc or .csv", target.path);
    format = name.substr(name.rfind('.') + 1);
  }
  if (format == "tsv") SetCopyOption("delimiter", {"\t"}, *copy->info);
  static const std::map<std::string, std::string> other_names{{"tsv", "csv"}, {"txt", "odv"}, {"pq", "parquet"}};
  SetCopyOption("format", {other_names.contains(format) ? other_names.at(format) : format}, *copy->info);
  query = std::move(copy);
}

}  // namespace beacon
