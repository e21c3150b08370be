#include <arrow/type.h>

#include <charconv>

#include "common/text.h"
#include "server/http/results.h"
#include "server/http/route.h"
#include "server/http/schema_json.h"
#include "server/tables.h"
#include "sql/readers.h"

namespace beacon::server {
namespace {

constexpr const char* kOwnTables = "list_tables() WHERE catalog = current_database() AND schema = current_schema()";

// `select` gives one cell, named `value`.
Json ValueOf(const Exchange& exchange, const std::string& select) { return exchange.Rows(select).at(0).at("value"); }

Json SchemaOf(const Exchange& exchange, const std::string& source) {
  return SchemaJson(*exchange.NewQuery("FROM " + source)->Describe().result);
}

Json FindTable(const Exchange& exchange, const std::string& name) {
  const auto or_own = [&](const char* parameter, const char* own) {
    const std::string given = exchange.request.Parameter(parameter);
    return given.empty() ? own : Quoted(given, '\'');
  };
  const Json tables = exchange.Rows(std::format(
      "FROM list_tables() WHERE lower(catalog) = lower({}) AND lower(schema) = lower({}) AND lower(name) = lower({})",
      or_own("catalog", "current_database()"), or_own("schema", "current_schema()"), Quoted(name, '\'')));
  if (tables.empty())
    throw HttpError(kNotFound, std::format("the table '{}' does not exist, or you may not read it", name));
  return tables[0];
}

Json SchemaOfTable(const Exchange& exchange, const std::string& name) {
  const Json table = FindTable(exchange, name);
  return SchemaOf(exchange, TableSql(table["catalog"], table["schema"], table["name"]));
}

Json TableNames(const Exchange& exchange) {
  return ValueOf(exchange, std::format("SELECT coalesce(list(name ORDER BY name), []) AS value FROM {}", kOwnTables));
}

HttpResponse Tables(const Exchange& exchange) { return JsonResponse(TableNames(exchange)); }

HttpResponse TablesWithSchema(const Exchange& exchange) {
  Json tables = Json::array();
  for (const Json& name : TableNames(exchange)) {
    const auto schema = SchemaIfReadable(*exchange.NewQuery("FROM " + TableSql("", "", name)));
    tables.push_back({{"table_name", name}, {"columns", schema ? SchemaJson(*schema)["fields"] : Json::array()}});
  }
  return JsonResponse(tables);
}

HttpResponse TableSchema(const Exchange& exchange) {
  return JsonResponse(SchemaOfTable(exchange, exchange.Need("table_name")));
}

HttpResponse TableConfig(const Exchange& exchange) {
  const Json table = FindTable(exchange, exchange.Need("table_name"));
  return JsonResponse(
      {{"table_name", table["name"]}, {"table_type", table["kind"]}, {"description", table["comment"]}});
}

HttpResponse DefaultTable(const Exchange& exchange) { return JsonResponse(exchange.services.settings.default_table); }

HttpResponse DefaultTableSchema(const Exchange& exchange) {
  return JsonResponse(SchemaOfTable(exchange, exchange.services.settings.default_table));
}

HttpResponse AvailableColumns(const Exchange& exchange) {
  const Json schema = SchemaOfTable(exchange, exchange.services.settings.default_table);
  Json names = Json::array();
  for (const Json& field : schema["fields"]) names.push_back(field["name"]);
  return JsonResponse(names);
}

HttpResponse Catalogs(const Exchange& exchange) {
  return JsonResponse(exchange
                          .Rows(std::format(R"(
      SELECT current_database() AS default_catalog, current_schema() AS default_schema,
             list({{name: catalog, schemas: schemas}} ORDER BY catalog) AS catalogs
      FROM (SELECT catalog, list({{name: schema, tables: tables}} ORDER BY schema) AS schemas
            FROM (SELECT catalog, schema, coalesce(list({{name: name, table_type: {}}} ORDER BY name) FILTER (name IS NOT NULL), []) AS tables
                  FROM (FROM list_tables() UNION ALL BY NAME SELECT current_database() AS catalog, current_schema() AS schema)
                  GROUP BY ALL)
            GROUP BY ALL))",
                                            kTableTypeSql))
                          .at(0));
}

std::string DatasetsSql(const Exchange& exchange) {
  const auto count = [&](const char* name) -> std::string {
    const std::string text = exchange.request.Parameter(name);
    int64_t number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    if (text.empty()) return "NULL";
    if (parsed.ec != std::errc() || *parsed.ptr != '\0' || number < 0)
      throw Error("'{}' must be a whole number, from 0", name);
    return std::to_string(number);
  };
  return std::format("list_datasets({}, {}, {})", Quoted(exchange.request.Parameter("pattern"), '\''), count("offset"),
                     count("limit"));
}

HttpResponse ListDatasets(const Exchange& exchange) {
  const std::string sql = std::format(
      "SELECT file_name AS file_path, file_format AS format, can_inspect, can_partial_explore, size, "
      "strftime(last_modified, '%Y-%m-%dT%H:%M:%S.%fZ') AS last_modified FROM {}",
      DatasetsSql(exchange));
  return RespondWithResult(exchange, exchange.NewQuery(sql), {OutputFormat::Kind::kJson, "application/json"});
}

HttpResponse Datasets(const Exchange& exchange) {
  return JsonResponse(ValueOf(
      exchange, "SELECT coalesce(list(file_name ORDER BY file_name), []) AS value FROM " + DatasetsSql(exchange)));
}

HttpResponse TotalDatasets(const Exchange& exchange) {
  return JsonResponse(ValueOf(exchange, "SELECT count(*) AS value FROM list_datasets()"));
}

HttpResponse DatasetSchema(const Exchange& exchange) {
  const std::string path = exchange.Need("file");
  const std::string reader = ReaderOfPath(path);
  if (reader.empty()) throw Error("'{}' does not end as the files of any format do", path);
  return JsonResponse(SchemaOf(exchange, std::format("{}({})", reader, Quoted(path, '\''))));
}

// The built-in ones are the same for everybody, and for ever.
template <bool kOfTables>
HttpResponse Functions(const Exchange& exchange) {
  const Exchange as_admin{exchange.services, exchange.request, {exchange.principal.name, true}};
  static const HttpResponse response =
      JsonResponse(as_admin.Rows(std::format(R"(
      SELECT DISTINCT ON (function_name) function_name, coalesce(description, '') AS description,
             coalesce(return_type, '') AS return_type,
             [{{name: name, description: '', data_type: coalesce(parameter_types[i], '')}} FOR name, i IN parameters] AS params
      FROM duckdb_functions()
      WHERE internal AND function_type IN ({}) AND regexp_matches(function_name, '^[a-z]') AND NOT starts_with(function_name, 'icu_')
      ORDER BY function_name, len(parameters) DESC)",
                                             kOfTables ? "'table'" : "'scalar', 'aggregate', 'macro'")));
  return response;
}

}  // namespace

std::vector<Route> CatalogRoutes() {
  constexpr auto kCaller = Route::Access::kCaller;
  const std::vector<std::string> table{"table_name!", "catalog", "schema"};
  const std::vector<std::string> page{"pattern", "offset", "limit"};
  return {{"GET", "/api/tables", kCaller, Tables, "The names of the tables in beacon.public"},
          {"GET", "/api/tables-with-schema", kCaller, TablesWithSchema, "Those tables with their columns"},
          {"GET", "/api/table-schema", kCaller, TableSchema, "The columns of a table", table},
          {"GET", "/api/table-config", kCaller, TableConfig, "The kind and the comment of a table", table},
          {"GET", "/api/catalogs", kCaller, Catalogs, "All catalogs, schemas and tables"},
          {"GET", "/api/default-table", kCaller, DefaultTable, "The table of a JSON query without `from`"},
          {"GET", "/api/default-table-schema", kCaller, DefaultTableSchema, "Its columns"},
          {"GET", "/api/query/available-columns", kCaller, AvailableColumns, "The names of its columns"},
          {"GET", "/api/list-datasets", kCaller, ListDatasets, "The datasets, with formats, sizes and times", page},
          {"GET", "/api/datasets", kCaller, Datasets, "The paths of the datasets", page},
          {"GET", "/api/total-datasets", kCaller, TotalDatasets, "How many datasets there are"},
          {"GET", "/api/dataset-schema", kCaller, DatasetSchema, "The columns of a file or a pattern", {"file!"}},
          {"GET", "/api/functions", kCaller, Functions<false>, "The built-in scalar and aggregate functions"},
          {"GET", "/api/table-functions", kCaller, Functions<true>, "The built-in table functions"}};
}

}  // namespace beacon::server
