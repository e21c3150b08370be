#pragma once

#include <string>
#include <vector>

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/main/secret/secret.hpp"
#include "sql/dialect/script.h"
#include "storage/remote/secret.h"

namespace beacon {

// CREATE SECRET for S3, GCS, Azure, HTTP and other Beacons.
void RegisterSecrets(duckdb::ExtensionLoader& loader);

// Between DuckDB's form of a secret and ours.
BucketSettings SettingsOf(const duckdb::BaseSecret& base);
duckdb::unique_ptr<duckdb::BaseSecret> SecretOf(const std::string& name, const Secret& kept);

std::vector<Secret> SecretsOf(duckdb::ClientContext& context);

// Whether it may have a secret, a password or a signed URL, so that no message may quote it.
bool HoldsCredentials(const std::string& script);

// Throws if the statement would put a signed URL in the catalog.
void RefuseToStoreCredentials(const StatementText& statement);

}  // namespace beacon
