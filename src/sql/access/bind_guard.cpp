#include "sql/access/bind_guard.h"

#include <set>

#include "auth/denied.h"
#include "common/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/relation.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/planner/binder.hpp"
#include "formats/format.h"
#include "sql/access/session_access.h"
#include "sql/arrays/scan_plan.h"
#include "tables/row_format.h"

namespace beacon {
namespace {

using duckdb::CatalogType;
using duckdb::SQLStatement;
using duckdb::StatementType;
using duckdb::unique_ptr;

constexpr std::string_view kOnlyQueries = "only the admin may run anything but a query";

// Each reads only its arguments, or files through the statement's store, or checks for itself.
const std::set<std::string>& OpenTableFunctions() {
  static const std::set<std::string> names = [] {
    std::set<std::string> open;
    for (const std::string_view name :
         Split("range generate_series unnest repeat repeat_row json_each json_tree pg_timezone_names duckdb_keywords "
               "glob read_text read_blob read_json read_json_auto read_json_objects read_json_objects_auto read_ndjson "
               "read_ndjson_auto read_ndjson_objects read_csv_auto sniff_csv parquet_scan parquet_schema "
               "parquet_metadata "
               "parquet_file_metadata parquet_kv_metadata list_datasets list_grids list_tables file_index beacon_table "
               "collocate check_files beacon_remote delta_versions icechunk_history iceberg_snapshots",
               " "))
      open.emplace(name);
    const auto add_reader = [&](std::string_view name) {
      open.insert({std::string(name), std::string(name) + "_schema"});
    };
    for (const Format& format : Formats()) add_reader(std::format("read_{}", format.name));
    for (const RowFormat& format : RowFormats()) add_reader(format.function);
    for (const char* name : {"read_delta", "read_iceberg"}) add_reader(name);
    return open;
  }();
  return names;
}

// A function with an effect is volatile, so only the harmless ones of those are listed.
bool IsOpen(const duckdb::ScalarFunctionCatalogEntry& function) {
  static const std::set<std::string> harmless{"random", "uuid",     "uuidv4",          "uuidv7",
                                              "error",  "sleep_ms", "gen_random_uuid", "current_query"};
  if (function.name == "current_setting" || function.name == "json_serialize_plan") return false;
  return harmless.contains(function.name) ||
         std::ranges::none_of(function.functions.functions, [](const duckdb::ScalarFunction& overload) {
           return overload.stability == duckdb::FunctionStability::VOLATILE;
         });
}

void CheckEntry(duckdb::ClientContext& context, const duckdb::CatalogEntry& entry) {
  bool is_open = true;
  switch (entry.type) {
    case CatalogType::TABLE_ENTRY:
    case CatalogType::VIEW_ENTRY:
    case CatalogType::TABLE_MACRO_ENTRY:
      if (!MayRead(context, entry)) throw duckdb::PermissionException(Denied(NoSuchTable(entry.name)).what());
      return;
    case CatalogType::TABLE_FUNCTION_ENTRY:
      is_open = OpenTableFunctions().contains(entry.name);
      break;
    case CatalogType::SCALAR_FUNCTION_ENTRY:
      is_open = IsOpen(entry.Cast<duckdb::ScalarFunctionCatalogEntry>());
      break;
    case CatalogType::AGGREGATE_FUNCTION_ENTRY:
    case CatalogType::MACRO_ENTRY:
    case CatalogType::TYPE_ENTRY:
    case CatalogType::SCHEMA_ENTRY:
    case CatalogType::COLLATION_ENTRY:
    case CatalogType::COPY_FUNCTION_ENTRY:
      return;
    default:
      is_open = false;
  }
  if (!is_open && !SessionAccess::Of(context).is_owner())
    throw duckdb::PermissionException(Denied(std::format("only the admin may use {}", entry.name)).what());
}

// A relation is the one kind of statement that is handed the planner's own binder, whose checks all others inherit.
class GuardedRelation final : public duckdb::Relation {
 public:
  GuardedRelation(duckdb::ClientContext& client, unique_ptr<SQLStatement> statement)
      : Relation(client.shared_from_this(), duckdb::RelationType::EXTENSION_RELATION),
        statement_(std::move(statement)) {}

  duckdb::BoundStatement Bind(duckdb::Binder& binder) override {
    GuardBinder(binder);
    SessionAccess& access = SessionAccess::Of(binder.context);
    access.filtering_views.clear();
    duckdb::BoundStatement bound = binder.Bind(*statement_->Copy());
    for (const auto& [name, change] : binder.GetStatementProperties().modified_databases) {
      if (name != TEMP_CATALOG) throw duckdb::PermissionException(Denied(kOnlyQueries).what());
    }
    access.is_bound = true;
    return bound;
  }

  const duckdb::vector<duckdb::ColumnDefinition>& Columns() override { return no_columns_; }
  unique_ptr<duckdb::QueryNode> GetQueryNode() override { throw duckdb::NotImplementedException("it is a statement"); }
  std::string GetQuery() override { return statement_->query; }
  std::string ToString(duckdb::idx_t /*depth*/) override { return statement_->query; }

 private:
  unique_ptr<SQLStatement> statement_;
  duckdb::vector<duckdb::ColumnDefinition> no_columns_;
};

// PIVOT expands to temporary types. A COPY can write nothing but the server's own output: the store sees to that.
bool IsOpen(const SQLStatement& statement) {
  if (statement.type == StatementType::COPY_STATEMENT) return !statement.Cast<duckdb::CopyStatement>().info->is_from;
  if (statement.type != StatementType::CREATE_STATEMENT) return statement.type == StatementType::SELECT_STATEMENT;
  const duckdb::CreateInfo& info = *statement.Cast<duckdb::CreateStatement>().info;
  return info.type == CatalogType::TYPE_ENTRY && info.temporary;
}

unique_ptr<duckdb::FunctionData> RefuseOnServer(duckdb::ClientContext& /*context*/,
                                                duckdb::TableFunctionBindInput& input,
                                                duckdb::vector<duckdb::LogicalType>& /*types*/,
                                                duckdb::vector<std::string>& /*names*/) {
  throw duckdb::PermissionException(Denied(std::format("a server has no {}", input.table_function.name)).what());
}

}  // namespace

void CheckMayRun(duckdb::ClientContext& context, const StatementText& text) {
  if (SessionAccess::Of(context).is_restricted() && !text.tokens().empty() && !IsQuery(text.tokens()))
    throw Denied(kOnlyQueries);
}

unique_ptr<SQLStatement> Guarded(duckdb::ClientContext& context, unique_ptr<SQLStatement> statement) {
  if (!SessionAccess::Of(context).is_restricted()) return statement;
  if (statement->type == StatementType::EXPLAIN_STATEMENT) {
    unique_ptr<SQLStatement>& explained = statement->Cast<duckdb::ExplainStatement>().stmt;
    explained = Guarded(context, std::move(explained));
    return statement;
  }
  if (!IsOpen(*statement)) throw Denied(kOnlyQueries);
  auto parameters = statement->named_param_map;
  auto guarded = duckdb::make_uniq<duckdb::RelationStatement>(
      duckdb::make_shared_ptr<GuardedRelation>(context, std::move(statement)));
  guarded->named_param_map = std::move(parameters);
  return guarded;
}

void GuardBinder(duckdb::Binder& binder) {
  duckdb::ClientContext& context = binder.context;
  SessionAccess::Of(context).is_bound = false;
  if (SessionAccess::Of(context).is_restricted())
    binder.SetCatalogLookupCallback([&context](duckdb::CatalogEntry& entry) { CheckEntry(context, entry); });
}

bool MayRead(duckdb::ClientContext& context, const duckdb::CatalogEntry& table) {
  const SessionAccess& access = SessionAccess::Of(context);
  if (!access.is_restricted()) return true;
  if (table.internal) return access.is_owner();
  return access.rights().MayReadTable(
      Rule::TableTarget(table.ParentCatalog().GetName(), table.ParentSchema().name, table.name));
}

std::string NoSuchTable(const std::string& name) {
  return std::format("the table '{}' does not exist, or you may not read it", AsciiLower(name));
}

void LockForServing(duckdb::ExtensionLoader& loader) {
  for (const char* name : {"enable_profiling", "enable_logging"}) {
    for (duckdb::TableFunction& function : loader.GetTableFunction(name).functions.functions)
      function.bind = RefuseOnServer;
  }
  duckdb::DBConfig& config = loader.GetDatabaseInstance().config;
  config.options.allowed_configs.insert({"TimeZone", kPruningSetting, kReductionsSetting});
  config.SetOptionByName("lock_configuration", duckdb::Value::BOOLEAN(true));
}

}  // namespace beacon
