#include "sql/statements/external_table.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/parser/expression/list.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/planner/binder.hpp"
#include "sql/catalog/stored_tables.h"
#include "sql/names/survey.h"
#include "sql/readers.h"
#include "sql/statements/remote_statements.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

struct ExternalTable {
  std::vector<std::string> name;
  std::vector<std::pair<std::string, std::string>> columns;     // With their types.
  std::vector<std::pair<std::string, std::string>> partitions;  // With their types, where given.
  std::string format;
  std::vector<std::string> locations;
  std::vector<std::pair<std::string, std::string>> options;
};

std::vector<std::pair<std::string, std::string>> ColumnList(TokenCursor& cursor) {
  std::vector<std::pair<std::string, std::string>> columns;
  cursor.Expect({"("});
  do {
    std::string name = cursor.Text("a column");
    std::string type = cursor.Phrase();
    for (const std::string_view ending : {"not\nnull\n", "null\n"}) {
      if (AsciiLower(type).ends_with(ending)) type.erase(type.size() - ending.size());
    }
    columns.emplace_back(std::move(name), Trim(type));
  } while (cursor.Take({","}));
  cursor.Expect({")"});
  return columns;
}

void ReadClauses(TokenCursor& cursor, ExternalTable& table) {
  if (cursor.IsAt({"("})) table.columns = ColumnList(cursor);
  while (!cursor.is_at_end()) {
    if (cursor.Take({"stored", "as"})) {
      table.format = AsciiLower(cursor.Text("a format"));
    } else if (cursor.Take({"location"})) {
      do {
        table.locations.push_back(cursor.String("a path"));
      } while (cursor.Take({","}));
    } else if (cursor.Take({"partitioned", "by"})) {
      table.partitions = ColumnList(cursor);
    } else if (cursor.Take({"options"})) {
      table.options = cursor.Options();
    } else if (cursor.Take({"with", "header", "row"})) {
      table.options.emplace_back("header", "true");
    } else {
      cursor.Fail("STORED AS, LOCATION, PARTITIONED BY or OPTIONS");
    }
  }
  if (table.format.empty()) cursor.Fail("STORED AS and a format");
  if (table.locations.empty()) cursor.Fail("LOCATION and a path");
}

// OPTIONS has only text, so a list is 'a,b' and a mapping is 'a=x,b=y'.
Value OptionValue(const std::string& name, const std::string& text, const LogicalType& type) {
  if (name == "dimensions" || name == "read_dimensions" || name == "virtual_chunks") {
    duckdb::vector<Value> items;
    for (const std::string_view item : Split(text, ",")) items.emplace_back(std::string(Trim(item)));
    return Value::LIST(LogicalType::VARCHAR, std::move(items));
  }
  if (name == "units" || name == "types") {
    duckdb::child_list_t<Value> entries;
    for (const std::string_view entry : Split(text, ",")) {
      const size_t equals = entry.find('=');
      if (equals == std::string_view::npos) throw Error("the option '{}' must be like 'a=x,b=y'", name);
      entries.emplace_back(Trim(entry.substr(0, equals)), std::string(Trim(entry.substr(equals + 1))));
    }
    return Value::STRUCT(std::move(entries));
  }
  Value value(text);
  if (type.id() != duckdb::LogicalTypeId::ANY && !value.DefaultTryCastAs(type))
    throw Error("the option '{}' must be a {}, not '{}'", name, type.ToString(), text);
  return value;
}

std::map<std::string, Value> NamedArguments(duckdb::ClientContext& context, const std::string& reader,
                                            const ExternalTable& table) {
  std::map<std::string, LogicalType> known;
  context.RunFunctionInTransaction([&] {
    auto entry = duckdb::Catalog::GetEntry<duckdb::TableFunctionCatalogEntry>(
        context, SYSTEM_CATALOG, DEFAULT_SCHEMA, reader, duckdb::OnEntryNotFound::THROW_EXCEPTION);
    const duckdb::TableFunction& function = entry->functions.functions[0];
    known.insert(function.named_parameters.begin(), function.named_parameters.end());
  });
  std::map<std::string, Value> arguments;
  for (const auto& [key, text] : table.options) {
    const std::string name = OptionName(key);
    // The original's switches for what is always on here.
    if (name == "enable_statistics" || name == "use_reader_cache" || name == "statistics") continue;
    if (!known.contains(name)) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const auto& [other, type] : known) names.push_back(other);
      throw Error("{} has no option '{}'; its options are: {}", duckdb::StringUtil::Upper(table.format), key,
                  Join(names, ", "));
    }
    arguments[name] = OptionValue(name, text, known.at(name));
  }
  duckdb::child_list_t<Value> types;
  for (const auto& [name, own_type] : table.partitions) {
    const auto listed = std::ranges::find(table.columns, name, &std::pair<std::string, std::string>::first);
    const std::string& type = own_type.empty() && listed != table.columns.end() ? listed->second : own_type;
    if (!type.empty()) types.emplace_back(name, type);
  }
  if (!types.empty()) arguments["hive_types"] = Value::STRUCT(std::move(types));
  return arguments;
}

void CheckPartitions(duckdb::ClientContext& context, const ExternalTable& table, duckdb::TableRef& source) {
  if (table.partitions.empty()) return;
  std::vector<std::string> names;
  context.RunFunctionInTransaction([&] {
    const duckdb::unique_ptr<duckdb::SQLStatement> query = SelectAllFrom(source.Copy());
    names = duckdb::Binder::CreateBinder(context)->Bind(*query).names;
  });
  for (const auto& [name, type] : table.partitions) {
    const auto is_it = [wanted = AsciiLower(name)](const std::string& other) { return AsciiLower(other) == wanted; };
    if (std::ranges::none_of(names, is_it))
      throw Error("PARTITIONED BY names '{0}', but the files are not in folders like {0}=value", name);
  }
}

void SelectColumns(const ExternalTable& table, duckdb::SelectNode& select) {
  if (table.columns.empty()) return;
  select.select_list.clear();
  for (const auto& [name, type] : table.columns) {
    if (type.empty()) throw Error("the column '{}' needs a type", name);
    auto cast =
        std::move(duckdb::Parser::ParseExpressionList(std::format("CAST({} AS {}\n)", Quoted(name, '"'), type)).at(0));
    cast->alias = name;
    select.select_list.push_back(std::move(cast));
  }
  for (const auto& [name, type] : table.partitions) {
    if (std::ranges::count(table.columns, name, &std::pair<std::string, std::string>::first) == 0)
      select.select_list.push_back(duckdb::make_uniq<duckdb::ColumnRefExpression>(name));
  }
}

duckdb::unique_ptr<duckdb::TableRef> FileSource(duckdb::ClientContext& context, const ExternalTable& table) {
  const std::string reader = ReaderOfFormat(table.format);
  const Value locations =
      table.locations.size() == 1
          ? Value(table.locations[0])
          : Value::LIST(LogicalType::VARCHAR, duckdb::vector<Value>(table.locations.begin(), table.locations.end()));
  const std::map<std::string, Value> arguments = NamedArguments(context, reader, table);
  duckdb::unique_ptr<duckdb::TableRef> source = CallOf(reader, {locations}, arguments);
  if (arguments.contains("header") && !arguments.at("header").GetValue<bool>()) {
    for (const auto& [column, type] : table.columns) source->column_name_alias.push_back(column);
  }
  return source;
}

duckdb::unique_ptr<duckdb::TableRef> RemoteSource(duckdb::ClientContext& context, const ExternalTable& table) {
  if (table.locations.size() > 1 || !table.partitions.empty())
    throw Error("a remote table has one location, and no partitions");
  return RemoteStatements::Of(context).PinTable(context, table.locations[0], table.options);
}

}  // namespace

std::string OptionName(std::string key) {
  if (key.starts_with("format.")) key.erase(0, key.find('.') + 1);
  if (key == "schema_infer_max_rec") return "infer_records";
  return key == "has_header" ? "header" : key;
}

Statements ParseExternalTable(duckdb::ClientContext& context, TokenCursor& cursor, bool replaces) {
  const bool keeps = cursor.Take({"if", "not", "exists"});
  if (keeps && replaces) throw Error("OR REPLACE and IF NOT EXISTS contradict each other");
  ExternalTable table{.name = cursor.QualifiedName("the name of the table")};
  ReadClauses(cursor, table);
  const duckdb::QualifiedName name = QualifiedNameOf(table.name);
  if (keeps && FindStoredTable(context, name)) return {};

  duckdb::unique_ptr<duckdb::TableRef> source =
      table.format == "remote" ? RemoteSource(context, table) : FileSource(context, table);
  CheckPartitions(context, table, *source);

  auto view = duckdb::make_uniq<duckdb::CreateViewInfo>(name.catalog, name.schema, name.name);
  view->on_conflict =
      replaces ? duckdb::OnCreateConflict::REPLACE_ON_CONFLICT : duckdb::OnCreateConflict::ERROR_ON_CONFLICT;
  view->tags[kExternalTableTag] = table.format;
  view->query = SelectAllFrom(std::move(source));
  SelectColumns(table, view->query->node->Cast<duckdb::SelectNode>());
  auto create = duckdb::make_uniq<duckdb::CreateStatement>();
  create->info = std::move(view);
  Statements statements;
  statements.push_back(std::move(create));
  return statements;
}

}  // namespace beacon
