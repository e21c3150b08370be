#pragma once

#include <string>

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "storage/remote/secret.h"

// DuckDB would keep them in the clear. So to DuckDB all are temporary, and the Vault has a copy of these.
namespace beacon {

// Brings back those in `file`, and adds list_secrets().
void RegisterPersistentSecrets(duckdb::ExtensionLoader& loader, std::string file);

// Runs CREATE PERSISTENT SECRET, and a DROP SECRET of such a one. False, with nothing done, for any other statement.
bool RunPersistentSecretStatement(duckdb::ClientContext& context, duckdb::SQLStatement& statement);

// Throws if there is none of that name and type. It needs a transaction.
BucketSettings SecretNamed(duckdb::ClientContext& context, const std::string& name, const std::string& type);

}  // namespace beacon
