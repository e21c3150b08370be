#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/qualified_name.hpp"
#include "duckdb/parser/tableref.hpp"

// Our kinds of table are DuckDB's with a tag. The tags, and the function beacon_table, are part of the stored format.
namespace beacon {

// On a view of a reader. Its value is the format.
inline constexpr const char* kExternalTableTag = "beacon.external";
// On a table. Its value is the statement that made it.
inline constexpr const char* kMaterializedViewTag = "beacon.materialized";

struct StoredTable {
  duckdb::QualifiedName name;
  bool is_view = false;
  bool is_external = false;
  std::string definition;                    // Of a materialized view.
  std::shared_ptr<duckdb::TableRef> reader;  // Of an external table that has all its reader's columns.
};

duckdb::QualifiedName QualifiedNameOf(std::span<const std::string> parts);

std::optional<StoredTable> FindStoredTable(duckdb::ClientContext& context, const duckdb::QualifiedName& name);

// FROM function(arguments, name => value).
duckdb::unique_ptr<duckdb::TableRef> CallOf(const std::string& function, const std::vector<duckdb::Value>& arguments,
                                            const std::map<std::string, duckdb::Value>& named = {});

// Makes `statement` read external tables as their readers, since a view would hide `_file`, and views with their
// owner's rights; lets DROP TABLE drop any
// kind; and refuses to change the rows of what only shows other data.
void ResolveStoredTables(duckdb::ClientContext& context, duckdb::SQLStatement& statement);

void RegisterStoredTables(duckdb::ExtensionLoader& loader);

}  // namespace beacon
