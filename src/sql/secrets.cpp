#include "sql/secrets.h"

#include <set>

#include "common/error.h"
#include "common/text.h"
#include "duckdb/main/database.hpp"
#include "duckdb/main/secret/secret_manager.hpp"

namespace beacon {
namespace {

using duckdb::LogicalType;

struct SecretKind {
  std::vector<std::string> scopes;  // By default.
  std::vector<std::string> shown;
  std::vector<std::string> hidden;
};

constexpr const char* kHeaders = "extra_http_headers";

const std::map<std::string, SecretKind>& Kinds() {
  static const std::map<std::string, SecretKind> kinds{
      {"s3",
       {{"s3://", "s3a://"},
        {"region", "endpoint", "url_style", "use_ssl", "profile"},
        {"key_id", "secret", "session_token"}}},
      {"gcs", {{"gs://", "gcs://"}, {"endpoint", "use_ssl"}, {"key_id", "secret", "bearer_token"}}},
      {"azure",
       {{"az://", "azure://"},
        {"account_name", "endpoint", "tenant_id", "client_id"},
        {"connection_string", "account_key", "sas_token", "access_token", "client_secret"}}},
      {"beacon", {{"beacon://"}, {"username"}, {"password", "token"}}},
      {"http", {{}, {}, {"bearer_token", kHeaders}}}};
  return kinds;
}

duckdb::unique_ptr<duckdb::BaseSecret> Create(duckdb::ClientContext& /*context*/, duckdb::CreateSecretInput& input) {
  const SecretKind& kind = Kinds().at(AsciiLower(input.type));
  if (input.scope.empty()) input.scope.assign(kind.scopes.begin(), kind.scopes.end());
  if (input.scope.empty())
    throw duckdb::InvalidInputException("an HTTP secret needs a SCOPE, or it would be sent to every server");
  auto secret = duckdb::make_uniq<duckdb::KeyValueSecret>(input.scope, input.type, input.provider, input.name);
  for (const auto& [name, value] : input.options) {
    if (!value.IsNull()) secret->secret_map[AsciiLower(name)] = value;
  }
  secret->redact_keys.insert(kind.hidden.begin(), kind.hidden.end());
  return secret;
}

bool HasSignedUrl(const std::string& text) { return WithoutCredentials(text).size() != text.size(); }

}  // namespace

void RegisterSecrets(duckdb::ExtensionLoader& loader) {
  duckdb::SecretManager& manager = loader.GetDatabaseInstance().GetSecretManager();
  for (const auto& [type, kind] : Kinds()) {
    // DuckDB has the type for HTTP, but would show its tokens.
    const bool is_web = type == "http";
    duckdb::SecretType declared{type, duckdb::KeyValueSecret::Deserialize<duckdb::KeyValueSecret>, "config"};
    if (!is_web) manager.RegisterSecretType(declared);
    for (const char* provider : {"config", is_web ? "env" : "credential_chain"}) {
      duckdb::CreateSecretFunction function{type, provider, Create};
      for (const auto* names : {&kind.shown, &kind.hidden}) {
        for (const std::string& name : *names) {
          function.named_parameters[name] =
              name == kHeaders ? LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR) : LogicalType::VARCHAR;
        }
      }
      manager.RegisterSecretFunction(std::move(function), duckdb::OnCreateConflict::REPLACE_ON_CONFLICT);
    }
  }
}

BucketSettings SettingsOf(const duckdb::BaseSecret& base) {
  const auto& secret = static_cast<const duckdb::KeyValueSecret&>(base);
  BucketSettings settings{{"provider", AsciiLower(secret.GetProvider())}};
  for (const auto& [name, value] : secret.secret_map) {
    if (name != kHeaders) {
      settings[name] = value.ToString();
      continue;
    }
    for (const duckdb::Value& entry : duckdb::MapValue::GetChildren(value)) {
      const auto& pair = duckdb::StructValue::GetChildren(entry);
      settings[std::format("{}.{}", name, AsciiLower(pair[0].ToString()))] = pair[1].ToString();
    }
  }
  return settings;
}

duckdb::unique_ptr<duckdb::BaseSecret> SecretOf(const std::string& name, const Secret& kept) {
  auto secret =
      duckdb::make_uniq<duckdb::KeyValueSecret>(duckdb::vector<std::string>(kept.scopes.begin(), kept.scopes.end()),
                                                kept.type, kept.settings.at("provider"), name);
  duckdb::InsertionOrderPreservingMap<std::string> headers;
  for (const auto& [key, value] : kept.settings) {
    if (key.starts_with(kHeaders)) {
      headers[key.substr(key.find('.') + 1)] = value;
    } else if (key != "provider") {
      secret->secret_map[key] = value;
    }
  }
  if (!headers.empty()) secret->secret_map[kHeaders] = duckdb::Value::MAP(headers);
  const SecretKind& kind = Kinds().at(kept.type);
  secret->redact_keys.insert(kind.hidden.begin(), kind.hidden.end());
  return secret;
}

std::vector<Secret> SecretsOf(duckdb::ClientContext& context) {
  std::vector<Secret> secrets;
  const auto list = [&] {
    const auto transaction = duckdb::CatalogTransaction::GetSystemCatalogTransaction(context);
    for (const duckdb::SecretEntry& entry : duckdb::SecretManager::Get(context).AllSecrets(transaction)) {
      const auto& secret = *entry.secret;
      secrets.push_back({AsciiLower(secret.GetType()), secret.GetScope(), SettingsOf(secret)});
    }
  };
  context.RunFunctionInTransaction(list, /*requires_valid_transaction=*/false);
  return secrets;
}

bool HoldsCredentials(const std::string& script) {
  const std::string lower = AsciiLower(script);
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  return has("secret") || has("password") || has("token") || HasSignedUrl(script);
}

void RefuseToStoreCredentials(const StatementText& statement) {
  const std::span<const Token> tokens = statement.tokens();
  if (tokens.empty() || tokens[0].word != "create") return;
  const auto is_kept_as_text = [](const Token& token) {
    return token.IsOneOf({"view", "external", "macro", "function"});
  };
  if (std::ranges::any_of(tokens.first(std::min<size_t>(tokens.size(), 5)), is_kept_as_text) &&
      HasSignedUrl(statement.sql()))
    throw Error("a URL with a password or a signature cannot be stored in the catalog; use CREATE SECRET");
}

}  // namespace beacon
