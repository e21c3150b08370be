#include "sql/catalog/list_tables.h"

#include <array>
#include <map>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/parser/constraints/unique_constraint.hpp"
#include "sql/access/bind_guard.h"
#include "sql/catalog/stored_tables.h"
#include "sql/known_rows.h"

namespace beacon {
namespace {

const char* KindOf(const duckdb::CatalogEntry& table) {
  if (table.tags.contains(kExternalTableTag)) return "EXTERNAL TABLE";
  if (table.tags.contains(kMaterializedViewTag)) return "MATERIALIZED VIEW";
  return table.type == duckdb::CatalogType::VIEW_ENTRY ? "VIEW" : "TABLE";
}

duckdb::Value PrimaryKeyOf(duckdb::CatalogEntry& entry) {
  duckdb::vector<duckdb::Value> names;
  if (entry.type == duckdb::CatalogType::TABLE_ENTRY) {
    const auto& table = entry.Cast<duckdb::TableCatalogEntry>();
    if (auto key = table.GetPrimaryKey()) {
      for (const duckdb::LogicalIndex column :
           key->Cast<duckdb::UniqueConstraint>().GetLogicalIndexes(table.GetColumns()))
        names.emplace_back(table.GetColumn(column).Name());
    }
  }
  return duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, std::move(names));
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& /*input*/,
                                              duckdb::vector<duckdb::LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  names = {"catalog", "schema", "name", "kind", "comment", "primary_key"};
  types.assign(names.size(), duckdb::LogicalType::VARCHAR);
  types.back() = duckdb::LogicalType::LIST(duckdb::LogicalType::VARCHAR);
  std::map<std::array<std::string, 3>, std::vector<duckdb::Value>> sorted;
  for (duckdb::SchemaCatalogEntry& schema : duckdb::Catalog::GetAllSchemas(context)) {
    if (schema.catalog.IsSystemCatalog()) continue;
    const std::string& catalog = schema.catalog.GetName();
    schema.Scan(context, duckdb::CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry& table) {
      if (!table.internal && MayRead(context, table))
        sorted[{catalog, schema.name, table.name}] = {catalog,       schema.name,   table.name,
                                                      KindOf(table), table.comment, PrimaryKeyOf(table)};
    });
  }
  auto listing = duckdb::make_uniq<KnownRows>();
  for (auto& [name, row] : sorted) listing->rows.push_back(std::move(row));
  return listing;
}

}  // namespace

duckdb::TableFunction ListTablesFunction() { return KnownRows::Function("list_tables", {}, Bind); }

}  // namespace beacon
