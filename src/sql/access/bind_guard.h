#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "sql/dialect/script.h"

// What a user other than the admin may run. Whatever is not listed here is refused.
namespace beacon {

// Before parsing, which acts on some statements.
void CheckMayRun(duckdb::ClientContext& context, const StatementText& text);

// Throws unless the session may run this kind of statement. What it returns checks each name that it binds.
duckdb::unique_ptr<duckdb::SQLStatement> Guarded(duckdb::ClientContext& context,
                                                 duckdb::unique_ptr<duckdb::SQLStatement> statement);

// The same checks, for a binder of our own.
void GuardBinder(duckdb::Binder& binder);

// For a table, a view or a table macro.
bool MayRead(duckdb::ClientContext& context, const duckdb::CatalogEntry& table);

// The same for a table that is refused and one that is not there.
std::string NoSuchTable(const std::string& name);

// Takes from the admin too what would write outside the root, and locks the settings.
void LockForServing(duckdb::ExtensionLoader& loader);

}  // namespace beacon
