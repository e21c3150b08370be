#pragma once

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "sql/dialect/tokens.h"

namespace beacon {

// Runs a statement on users, roles or rules. False, with nothing done, for any other.
bool RunAccessStatement(duckdb::ClientContext& context, TokenCursor cursor);

// list_users, list_roles and list_grants.
void RegisterAccessFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon
