#include "sql/catalog/stored_tables.h"

#include "auth/denied.h"
#include "common/error.h"
#include "common/text.h"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/parser/expression/list.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/drop_statement.hpp"
#include "duckdb/parser/tableref/list.hpp"
#include "sql/access/bind_guard.h"
#include "sql/access/owned_views.h"
#include "sql/access/session_access.h"
#include "sql/catalog/list_tables.h"
#include "sql/names/name_visitor.h"

namespace beacon {
namespace {

using duckdb::BaseTableRef;
using duckdb::CatalogEntry;
using duckdb::ClientContext;
using duckdb::QualifiedName;
using duckdb::TableRef;
using duckdb::unique_ptr;

constexpr const char* kTableFunction = "beacon_table";

// Needs a transaction.
duckdb::optional_ptr<CatalogEntry> FindEntry(ClientContext& context, QualifiedName name) {
  duckdb::Binder::BindSchemaOrCatalog(context, name.catalog, name.schema);
  return duckdb::Catalog::GetEntry(context, name.catalog, name.schema, {duckdb::CatalogType::TABLE_ENTRY, name.name},
                                   duckdb::OnEntryNotFound::RETURN_NULL);
}

QualifiedName NameOf(const BaseTableRef& table) { return {table.catalog_name, table.schema_name, table.table_name}; }

// Throws if the caller may not read it.
duckdb::optional_ptr<duckdb::ViewCatalogEntry> ViewOf(ClientContext& context, duckdb::TableFunctionBindInput& input) {
  auto entry = FindEntry(context, {input.inputs[0].ToString(), input.inputs[1].ToString(), input.inputs[2].ToString()});
  if (entry && !MayRead(context, *entry)) throw duckdb::PermissionException(Denied(NoSuchTable(entry->name)).what());
  return entry && entry->type == duckdb::CatalogType::VIEW_ENTRY ? &entry->Cast<duckdb::ViewCatalogEntry>() : nullptr;
}

// Null unless it is an external table with all its reader's columns.
TableRef* ReaderOf(duckdb::ViewCatalogEntry& view) {
  if (!view.tags.contains(kExternalTableTag)) return nullptr;
  const auto& select = view.GetQuery().node->Cast<duckdb::SelectNode>();
  const bool is_plain = select.select_list[0]->GetExpressionClass() == duckdb::ExpressionClass::STAR &&
                        select.from_table->type == duckdb::TableReferenceType::TABLE_FUNCTION;
  return is_plain ? select.from_table.get() : nullptr;
}

// DuckDB tries this before BindTable.
unique_ptr<duckdb::LogicalOperator> BindOwnedView(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                                  duckdb::idx_t bind_index, duckdb::vector<std::string>& names) {
  const SessionAccess& access = SessionAccess::Of(context);
  if (!access.is_restricted() || access.is_owner()) return nullptr;
  auto view = ViewOf(context, input);
  return view && ReaderOf(*view) == nullptr ? BindAsOwner(input, *view, bind_index, names) : nullptr;
}

// beacon_table(catalog, schema, name) is whatever has that name when it is bound, so a view can keep the call.
unique_ptr<TableRef> BindTable(ClientContext& context, duckdb::TableFunctionBindInput& input) {
  auto view = ViewOf(context, input);
  if (TableRef* reader = view ? ReaderOf(*view) : nullptr) {
    unique_ptr<TableRef> call = reader->Copy();
    OwnerScope::Mark(*call);
    return call;
  }
  auto table = duckdb::make_uniq<BaseTableRef>();
  table->catalog_name = input.inputs[0].ToString();
  table->schema_name = input.inputs[1].ToString();
  table->table_name = input.inputs[2].ToString();
  return table;
}

class Resolver final : public NameVisitor {
 public:
  Resolver(ClientContext& context, duckdb::StatementType type) : context_(context), type_(type) {}

  // A view that is left as it is binds with its caller's rights.
  void ReplaceViews() {
    const bool is_restricted = SessionAccess::Of(context_).is_restricted();
    for (unique_ptr<TableRef>* source : sources_) {
      auto& table = (*source)->Cast<BaseTableRef>();
      if (table.at_clause || (table.schema_name.empty() && common_tables_.contains(AsciiLower(table.table_name))))
        continue;
      const std::optional<StoredTable> stored = FindStoredTable(context_, NameOf(table));
      if (!stored || !(is_restricted ? stored->is_view : stored->is_external)) continue;
      unique_ptr<TableRef> call =
          CallOf(kTableFunction, {stored->name.catalog, stored->name.schema, stored->name.name});
      table.CopyProperties(*call);
      call->column_name_alias = table.column_name_alias;
      if (call->alias.empty()) call->alias = table.table_name;
      *source = std::move(call);
    }
  }

 protected:
  void OnDefinitions(std::span<std::string* const> /*names*/) override {}
  void OnCommonTable(const std::string& name) override { common_tables_.insert(AsciiLower(name)); }

  void OnSource(unique_ptr<TableRef>& source) override {
    if (source->type == duckdb::TableReferenceType::BASE_TABLE) sources_.push_back(&source);
  }

  void OnTarget(TableRef& target) override {
    if (type_ == duckdb::StatementType::ALTER_STATEMENT || type_ == duckdb::StatementType::COPY_STATEMENT ||
        target.type != duckdb::TableReferenceType::BASE_TABLE)
      return;
    const std::optional<StoredTable> stored = FindStoredTable(context_, NameOf(target.Cast<BaseTableRef>()));
    if (stored && stored->is_external)
      throw Error("'{}' is an external table: its rows change only with its files", stored->name.name);
    if (stored && !stored->definition.empty())
      throw Error("'{0}' is a materialized view: its rows change only by REFRESH {0}", stored->name.name);
  }

 private:
  ClientContext& context_;
  duckdb::StatementType type_;
  std::vector<unique_ptr<TableRef>*> sources_;
  std::set<std::string> common_tables_;
};

}  // namespace

QualifiedName QualifiedNameOf(std::span<const std::string> parts) {
  return {parts.size() > 2 ? parts[0] : "", parts.size() > 1 ? parts[parts.size() - 2] : "", parts.back()};
}

std::optional<StoredTable> FindStoredTable(ClientContext& context, const QualifiedName& name) {
  std::optional<StoredTable> table;
  const auto find = [&] {
    auto entry = FindEntry(context, name);
    if (!entry) return;
    table = {{entry->ParentCatalog().GetName(), entry->ParentSchema().name, entry->name},
             entry->type == duckdb::CatalogType::VIEW_ENTRY,
             entry->tags.contains(kExternalTableTag)};
    if (TableRef* reader = table->is_external ? ReaderOf(entry->Cast<duckdb::ViewCatalogEntry>()) : nullptr)
      table->reader.reset(reader->Copy().release());
    if (entry->tags.contains(kMaterializedViewTag)) table->definition = entry->tags.at(kMaterializedViewTag);
  };
  context.RunFunctionInTransaction(find);
  return table;
}

unique_ptr<TableRef> CallOf(const std::string& function, const std::vector<duckdb::Value>& arguments,
                            const std::map<std::string, duckdb::Value>& named) {
  duckdb::vector<unique_ptr<duckdb::ParsedExpression>> expressions;
  for (const duckdb::Value& argument : arguments)
    expressions.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(argument));
  for (const auto& [name, value] : named) {
    expressions.push_back(duckdb::make_uniq<duckdb::ComparisonExpression>(
        duckdb::ExpressionType::COMPARE_EQUAL, duckdb::make_uniq<duckdb::ColumnRefExpression>(name),
        duckdb::make_uniq<duckdb::ConstantExpression>(value)));
  }
  auto call = duckdb::make_uniq<duckdb::TableFunctionRef>();
  call->function = duckdb::make_uniq<duckdb::FunctionExpression>(function, std::move(expressions));
  return call;
}

void ResolveStoredTables(ClientContext& context, duckdb::SQLStatement& statement) {
  if (statement.type == duckdb::StatementType::DROP_STATEMENT) {
    duckdb::DropInfo& drop = *statement.Cast<duckdb::DropStatement>().info;
    const auto stored = drop.type == duckdb::CatalogType::TABLE_ENTRY
                            ? FindStoredTable(context, {drop.catalog, drop.schema, drop.name})
                            : std::nullopt;
    if (stored && stored->is_view) drop.type = duckdb::CatalogType::VIEW_ENTRY;
    return;
  }
  Resolver resolver(context, statement.type);
  resolver.Visit(statement);
  resolver.ReplaceViews();
}

void RegisterStoredTables(duckdb::ExtensionLoader& loader) {
  duckdb::TableFunction function(kTableFunction, duckdb::vector<duckdb::LogicalType>(3, duckdb::LogicalType::VARCHAR),
                                 nullptr);
  function.bind_replace = BindTable;
  function.bind_operator = BindOwnedView;
  loader.RegisterFunction(function);
  loader.RegisterFunction(ListTablesFunction());
}

}  // namespace beacon
