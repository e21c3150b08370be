#include "sql/persistent_secrets.h"

#include "auth/vault.h"
#include "common/error.h"
#include "common/text.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/secret/secret_manager.hpp"
#include "duckdb/parser/parsed_data/create_secret_info.hpp"
#include "duckdb/parser/parsed_data/extra_drop_info.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/statement/drop_statement.hpp"
#include "sql/engine_object.h"
#include "sql/known_rows.h"
#include "sql/secrets.h"

namespace beacon {
namespace {

using duckdb::CatalogTransaction;
using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::SecretManager;
using duckdb::SecretPersistType;
using duckdb::Value;

constexpr const char* kLocked = "BEACON_SECRETS_KEY is not the key that it was stored with";

struct EngineVault final : EngineObject<EngineVault> {
  static constexpr const char* kKey = "beacon_vault";

  explicit EngineVault(std::string file) : vault(std::move(file)) {}

  std::mutex changing;
  Vault vault;
};

duckdb::unique_ptr<duckdb::SecretEntry> Find(ClientContext& context, const std::string& name) {
  return SecretManager::Get(context).GetSecretByName(CatalogTransaction::GetSystemCatalogTransaction(context), name);
}

duckdb::unique_ptr<duckdb::FunctionData> BindListing(ClientContext& context, duckdb::TableFunctionBindInput& /*input*/,
                                                     duckdb::vector<LogicalType>& types,
                                                     duckdb::vector<std::string>& names) {
  names = {"name", "type", "persistent", "scope", "settings"};
  types = {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::BOOLEAN, LogicalType::LIST(LogicalType::VARCHAR),
           LogicalType::VARCHAR};
  const auto kept = EngineVault::Of(context).vault.Open();
  std::map<std::string, std::vector<Value>> rows;
  for (const auto& [name, secret] : kept) rows[name] = {name, Value(), Value::BOOLEAN(true), Value(), kLocked};
  for (const auto& entry :
       SecretManager::Get(context).AllSecrets(CatalogTransaction::GetSystemCatalogTransaction(context))) {
    const duckdb::BaseSecret& secret = *entry.secret;
    const std::string name = AsciiLower(secret.GetName());
    rows[name] = {name, AsciiLower(secret.GetType()), Value::BOOLEAN(kept.contains(name)),
                  Value::LIST(LogicalType::VARCHAR, {secret.GetScope().begin(), secret.GetScope().end()}),
                  secret.ToString()};
  }
  auto listing = duckdb::make_uniq<KnownRows>();
  for (auto& [name, row] : rows) listing->rows.push_back(std::move(row));
  return listing;
}

// In a transaction of its own, which is committed only when the secret is on the disk.
void Create(ClientContext& context, duckdb::CreateStatement& statement) {
  auto& info = statement.info->Cast<duckdb::CreateSecretInfo>();
  Vault& vault = EngineVault::Of(context).vault;
  vault.CheckCanKeep();
  const std::string name = AsciiLower(info.name);
  duckdb::Connection connection(*context.db);
  connection.BeginTransaction();
  if (info.on_conflict != duckdb::OnCreateConflict::REPLACE_ON_CONFLICT &&
      (vault.Open().contains(name) || Find(*connection.context, name))) {
    if (info.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT) return;
    throw Error("the secret '{}' exists already", name);
  }
  info.persist_type = SecretPersistType::TEMPORARY;
  statement.query.clear();
  if (const auto result = connection.Query(statement.Copy()); result->HasError()) result->ThrowError();
  const auto entry = Find(*connection.context, name);
  vault.Put(name, {AsciiLower(entry->secret->GetType()), entry->secret->GetScope(), SettingsOf(*entry->secret)});
  connection.Commit();
}

}  // namespace

void RegisterPersistentSecrets(duckdb::ExtensionLoader& loader, std::string file) {
  duckdb::DatabaseInstance& database = loader.GetDatabaseInstance();
  const auto own = duckdb::make_shared_ptr<EngineVault>(std::move(file));
  EngineVault::Put(database, own);
  for (const auto& [name, secret] : own->vault.Open()) {
    if (!secret) continue;
    database.GetSecretManager().RegisterSecret(CatalogTransaction::GetSystemTransaction(database),
                                               SecretOf(name, {secret->type, secret->scope, secret->settings}),
                                               duckdb::OnCreateConflict::ERROR_ON_CONFLICT,
                                               SecretPersistType::TEMPORARY);
  }
  loader.RegisterFunction(KnownRows::Function("list_secrets", {}, BindListing));
}

bool RunPersistentSecretStatement(ClientContext& context, duckdb::SQLStatement& statement) {
  auto* create =
      statement.type == duckdb::StatementType::CREATE_STATEMENT ? &statement.Cast<duckdb::CreateStatement>() : nullptr;
  const duckdb::DropInfo* drop = statement.type == duckdb::StatementType::DROP_STATEMENT
                                     ? statement.Cast<duckdb::DropStatement>().info.get()
                                     : nullptr;
  const bool creates = create != nullptr && create->info->type == duckdb::CatalogType::SECRET_ENTRY &&
                       create->info->Cast<duckdb::CreateSecretInfo>().persist_type == SecretPersistType::PERSISTENT;
  const bool drops =
      drop != nullptr && drop->type == duckdb::CatalogType::SECRET_ENTRY &&
      drop->extra_drop_info->Cast<duckdb::ExtraDropSecretInfo>().persist_mode != SecretPersistType::TEMPORARY;
  if (!creates && !drops) return false;
  EngineVault& own = EngineVault::Of(context);
  const std::scoped_lock lock(own.changing);
  if (drops && !own.vault.Open().contains(AsciiLower(drop->name))) return false;
  if (!context.transaction.IsAutoCommit()) throw Error("a persistent secret cannot change in a transaction");
  if (creates) {
    Create(context, *create);
    return true;
  }
  own.vault.Remove(AsciiLower(drop->name));
  context.RunFunctionInTransaction(
      [&] { SecretManager::Get(context).DropSecretByName(context, drop->name, duckdb::OnEntryNotFound::RETURN_NULL); });
  return true;
}

BucketSettings SecretNamed(ClientContext& context, const std::string& name, const std::string& type) {
  const auto entry = Find(context, name);
  if (!entry && EngineVault::Of(context).vault.Open().contains(AsciiLower(name)))
    throw Error("the secret '{}' cannot be opened: {}", name, kLocked);
  if (!entry || AsciiLower(entry->secret->GetType()) != type)
    throw Error("there is no secret '{}' of type {}", name, duckdb::StringUtil::Upper(type));
  return SettingsOf(*entry->secret);
}

}  // namespace beacon
