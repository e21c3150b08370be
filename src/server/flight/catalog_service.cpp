#include "server/flight/catalog_service.h"

#include <arrow/array/builder_binary.h>
#include <arrow/config.h>
#include <arrow/ipc/writer.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "common/arrow_status.h"
#include "common/text.h"
#include "server/json_query/query_sql.h"
#include "server/tables.h"

namespace beacon::server {
namespace {

namespace sql = flight::sql;
using sql::SqlSchema;

constexpr const char* kSchemas =
    "(SELECT catalog, schema FROM list_tables() UNION SELECT current_database(), current_schema())";

std::string Equal(const char* column, const std::optional<std::string>& name) {
  return name ? std::format(" AND {} = {}", column, Quoted(*name, '\'')) : "";
}

std::string Like(const char* column, const std::optional<std::string>& pattern) {
  return pattern ? std::format(R"( AND {} LIKE {} ESCAPE '\')", column, Quoted(*pattern, '\'')) : "";
}

std::unique_ptr<flight::FlightDataStream> StreamOf(const std::shared_ptr<arrow::Table>& table) {
  return std::make_unique<flight::RecordBatchStream>(std::make_shared<arrow::TableBatchReader>(table));
}

const std::shared_ptr<arrow::Schema>& SchemaFor(const sql::GetTables& command) {
  return command.include_schema ? SqlSchema::GetTablesSchemaWithIncludedSchema() : SqlSchema::GetTablesSchema();
}

}  // namespace

InfoResult MakeInfo(const std::shared_ptr<arrow::Schema>& schema, const flight::FlightDescriptor& descriptor,
                    std::string ticket) {
  const flight::FlightEndpoint endpoint(flight::Ticket(std::move(ticket)), {}, std::nullopt, "");
  ARROW_ASSIGN_OR_RAISE(auto info, flight::FlightInfo::Make(schema, descriptor, {endpoint}, -1, -1, true));
  return std::make_unique<flight::FlightInfo>(std::move(info));
}

CatalogService::CatalogService(Services& services) : services_(services) {
  using Info = sql::SqlInfoOptions;
  const std::vector<std::pair<int32_t, sql::SqlInfoResult>> facts{
      {Info::FLIGHT_SQL_SERVER_NAME, std::string("Beacon")},
      {Info::FLIGHT_SQL_SERVER_VERSION, std::string(Version())},
      {Info::FLIGHT_SQL_SERVER_ARROW_VERSION, arrow::GetBuildInfo().version_string},
      {Info::FLIGHT_SQL_SERVER_READ_ONLY, false},
      {Info::FLIGHT_SQL_SERVER_SQL, true},
      {Info::FLIGHT_SQL_SERVER_SUBSTRAIT, false},
      {Info::FLIGHT_SQL_SERVER_TRANSACTION, int32_t{Info::SQL_SUPPORTED_TRANSACTION_NONE}},
      {Info::FLIGHT_SQL_SERVER_CANCEL, true},
      {Info::FLIGHT_SQL_SERVER_BULK_INGESTION, false},
      {Info::SQL_DDL_CATALOG, false},
      {Info::SQL_DDL_SCHEMA, true},
      {Info::SQL_DDL_TABLE, true},
      {Info::SQL_IDENTIFIER_QUOTE_CHAR, std::string("\"")},
      {Info::SQL_ALL_TABLES_ARE_SELECTABLE, true},
      {Info::SQL_SEARCH_STRING_ESCAPE, std::string("\\")},
      {Info::SQL_EXTRA_NAME_CHARACTERS, std::string()},
      {Info::SQL_SUPPORTS_COLUMN_ALIASING, true},
      {Info::SQL_NULL_PLUS_NULL_IS_NULL, true},
      {Info::SQL_SCHEMA_TERM, std::string("schema")},
      {Info::SQL_CATALOG_TERM, std::string("catalog")},
      {Info::SQL_CATALOG_AT_START, true},
      {Info::SQL_TRANSACTIONS_SUPPORTED, false}};
  for (const auto& [key, value] : facts) RegisterSqlInfo(key, value);
}

std::shared_ptr<arrow::Table> CatalogService::Ask(const Context& context, const std::string& sql,
                                                  const std::shared_ptr<arrow::Schema>& schema) const {
  Query query(services_, CallerOf(context), sql);
  query.StartArrow();
  arrow::RecordBatchVector batches;
  while (const auto batch = query.Next())
    batches.push_back(arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns()));
  return Take(arrow::Table::FromRecordBatches(schema, batches));
}

InfoResult CatalogService::GetFlightInfoCatalogs(const Context& /*context*/, const Descriptor& descriptor) {
  return MakeInfo(SqlSchema::GetCatalogsSchema(), descriptor, descriptor.cmd);
}

StreamResult CatalogService::DoGetCatalogs(const Context& context) {
  return Answering<StreamResult>([&] {
    return StreamOf(Ask(context, std::format("SELECT DISTINCT catalog FROM {} ORDER BY ALL", kSchemas),
                        SqlSchema::GetCatalogsSchema()));
  });
}

InfoResult CatalogService::GetFlightInfoSchemas(const Context& /*context*/, const sql::GetDbSchemas& /*command*/,
                                                const Descriptor& descriptor) {
  return MakeInfo(SqlSchema::GetDbSchemasSchema(), descriptor, descriptor.cmd);
}

StreamResult CatalogService::DoGetDbSchemas(const Context& context, const sql::GetDbSchemas& command) {
  const std::string sql =
      std::format("FROM {} WHERE true{}{} ORDER BY ALL", kSchemas, Equal("catalog", command.catalog),
                  Like("schema", command.db_schema_filter_pattern));
  return Answering<StreamResult>([&] { return StreamOf(Ask(context, sql, SqlSchema::GetDbSchemasSchema())); });
}

InfoResult CatalogService::GetFlightInfoTables(const Context& /*context*/, const sql::GetTables& command,
                                               const Descriptor& descriptor) {
  return MakeInfo(SchemaFor(command), descriptor, descriptor.cmd);
}

StreamResult CatalogService::DoGetTables(const Context& context, const sql::GetTables& command) {
  const std::string sql =
      std::format("SELECT catalog, schema, name, {} AS type FROM list_tables() WHERE {}{}{}{} ORDER BY ALL",
                  kTableTypeSql, command.table_types.empty() ? "true" : "type IN " + SqlList(command.table_types),
                  Equal("catalog", command.catalog), Like("schema", command.db_schema_filter_pattern),
                  Like("name", command.table_name_filter_pattern));
  return Answering<StreamResult>([&] {
    const auto tables = Ask(context, sql, SqlSchema::GetTablesSchema());
    if (!command.include_schema) return StreamOf(tables);
    arrow::BinaryBuilder schemas;
    for (int64_t row = 0; row < tables->num_rows(); ++row) {
      const auto part = [&](int column) { return Take(tables->column(column)->GetScalar(row))->ToString(); };
      Query query(services_, CallerOf(context), "FROM " + TableSql(part(0), part(1), part(2)));
      const auto schema = SchemaIfReadable(query);
      Check(schemas.Append(std::string_view(*Take(arrow::ipc::SerializeSchema(schema ? *schema : arrow::Schema({}))))));
    }
    return StreamOf(Take(tables->AddColumn(tables->num_columns(), SchemaFor(command)->fields().back(),
                                           std::make_shared<arrow::ChunkedArray>(Take(schemas.Finish())))));
  });
}

InfoResult CatalogService::GetFlightInfoTableTypes(const Context& /*context*/, const Descriptor& descriptor) {
  return MakeInfo(SqlSchema::GetTableTypesSchema(), descriptor, descriptor.cmd);
}

StreamResult CatalogService::DoGetTableTypes(const Context& context) {
  return Answering<StreamResult>(
      [&] { return StreamOf(Ask(context, "VALUES ('TABLE'), ('VIEW')", SqlSchema::GetTableTypesSchema())); });
}

InfoResult CatalogService::GetFlightInfoPrimaryKeys(const Context& /*context*/, const sql::GetPrimaryKeys& /*command*/,
                                                    const Descriptor& descriptor) {
  return MakeInfo(SqlSchema::GetPrimaryKeysSchema(), descriptor, descriptor.cmd);
}

StreamResult CatalogService::DoGetPrimaryKeys(const Context& context, const sql::GetPrimaryKeys& command) {
  const sql::TableRef& table = command.table_ref;
  const std::string sql = std::format(
      "SELECT catalog, schema, name, unnest(primary_key), NULL::VARCHAR, generate_subscripts(primary_key, 1)::INTEGER "
      "FROM list_tables() WHERE true{}{}{}",
      Equal("catalog", table.catalog), Equal("schema", table.db_schema), Equal("name", table.table));
  return Answering<StreamResult>([&] { return StreamOf(Ask(context, sql, SqlSchema::GetPrimaryKeysSchema())); });
}

}  // namespace beacon::server
