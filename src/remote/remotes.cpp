#include "remote/remotes.h"

#include <charconv>
#include <filesystem>
#include <set>

#include "common/error.h"
#include "common/local_file.h"
#include "common/private_file.h"
#include "common/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "sql/catalog/stored_tables.h"
#include "sql/database.h"
#include "sql/names/survey.h"
#include "sql/persistent_secrets.h"
#include "storage/url.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::Value;
using Options = Remotes::Options;

constexpr std::chrono::seconds kPatience(600);
constexpr std::string_view kPem = "-----BEGIN";

void SetOption(ServerAddress& address, const std::string& key, const std::string& value) {
  if (key == "tls") {
    const std::string word = AsciiLower(value);
    if (word != "true" && word != "false") throw Error("'tls' must be 'true' or 'false'");
    if (word == "false" && address.uses_tls) throw Error("'tls' is 'false', but the URL asks for TLS");
    address.uses_tls = word == "true";
  } else if (key == "tls_ca") {
    address.authorities = value.find(kPem) != std::string::npos ? value : ReadSmallFile(value).value_or("");
    if (address.authorities.find(kPem) == std::string::npos)
      throw Error("'tls_ca' must be certificates in PEM, or a file of them");
  } else if (key == "timeout") {
    uint32_t seconds = 0;
    const auto parsed = std::from_chars(value.data(), value.data() + value.size(), seconds);
    if (parsed.ec != std::errc() || *parsed.ptr != '\0') throw Error("'timeout' must be a whole number of seconds");
    address.patience = std::chrono::seconds(seconds);
  } else if (key != "username" && key != "password" && key != "token" && key != "secret") {
    throw Error("a server has no option '{}'; its options are: username, password, token, secret, tls, tls_ca, timeout",
                key);
  }
}

void SetLogin(ServerAddress& address, BucketSettings login) {
  if (login.contains("username") != login.contains("password")) throw Error("'username' and 'password' go together");
  if (login.contains("username") && login.contains("token"))
    throw Error("give only one of a password, a token and a secret");
  address.username = login["username"];
  address.password = login["password"];
  address.token = login["token"];
  if (address.token.find_first_of("\r\n") != std::string::npos || !IsAscii(address.token))
    throw Error("the token is not one line of ASCII");
}

ServerAddress AddressOf(ClientContext& context, const std::string& url, const Options& options) {
  ServerAddress address = ServerAddress::Parse(url);
  address.patience = kPatience;
  address.is_web_url = false;
  BucketSettings login;
  for (const auto& [key, value] : options) {
    if (!login.emplace(key, value).second) throw Error("the option '{}' is given twice", key);
    SetOption(address, key, value);
  }
  if (!address.authorities.empty() && !address.uses_tls) throw Error("'tls_ca' needs 'tls' 'true'");
  if (login.contains("secret")) {
    if (login.contains("username") || login.contains("password") || login.contains("token"))
      throw Error("give only one of a password, a token and a secret");
    login = SecretNamed(context, login.at("secret"), "beacon");
  }
  SetLogin(address, std::move(login));
  return address;
}

std::string NameSql(std::span<const std::string> parts) {
  std::string sql;
  for (const std::string& part : parts) {
    if (part.find('\0') != std::string::npos) throw Error("the name of a table cannot have a NUL character");
    if (!part.empty()) sql += (sql.empty() ? "" : ".") + Quoted(part, '"');
  }
  return sql;
}

// A scheme of ours, or host:port.
bool NamesServer(const std::string& target) {
  for (const char* scheme : {"beacon://", "grpc://", "grpc+tcp://", "grpc+tls://", "http://", "https://"}) {
    if (target.starts_with(scheme)) return true;
  }
  const size_t colon = target.rfind(':');
  return colon != std::string::npos && colon > 0 && colon + 1 < target.size() &&
         target.find('/') == std::string::npos &&
         target.find_first_not_of("0123456789", colon + 1) == std::string::npos;
}

// The views are not bound, so that the server is asked for a table's columns only when it is used.
void AddViews(ClientContext& context, duckdb::AttachedDatabase& database, const std::string& id,
              const std::vector<std::vector<std::string>>& tables) {
  duckdb::MetaTransaction::Get(context).ModifyDatabase(database,
                                                       duckdb::DatabaseModificationType::CREATE_CATALOG_ENTRY);
  const bool has_own = std::ranges::any_of(tables, [](const auto& table) { return table[0] == Database::kCatalog; });
  for (const std::vector<std::string>& table : tables) {
    if (table[0] != (has_own ? Database::kCatalog : tables[0][0]) || table[1] == "information_schema" ||
        table[1] == "pg_catalog")
      continue;
    duckdb::CreateSchemaInfo schema;
    schema.schema = table[1].empty() ? Database::kSchema : table[1];
    schema.on_conflict = duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
    database.GetCatalog().CreateSchema(context, schema);
    duckdb::CreateViewInfo view(database.GetName(), schema.schema, table[2]);
    view.tags[kExternalTableTag] = "remote";
    view.query = SelectAllFrom(CallOf(Remotes::kFunction, {NameSql(std::span(table).first(3))}, {{"attachment", id}}));
    database.GetCatalog().CreateView(context, view);
  }
}

Value TextList(const std::vector<std::string>& texts) {
  return Value::LIST(duckdb::LogicalType::VARCHAR, duckdb::vector<Value>(texts.begin(), texts.end()));
}

}  // namespace

std::shared_ptr<Server> Remotes::ServerAt(const ServerAddress& address) {
  constexpr size_t kKeptServers = 256;
  const std::scoped_lock lock(mutex_);
  if (servers_.size() >= kKeptServers)
    std::erase_if(servers_, [](const auto& entry) { return entry.second.use_count() == 1; });
  if (!servers_.contains(address)) servers_.emplace(address, std::make_shared<Server>(address));
  return servers_.at(address);
}

Remotes::Table Remotes::TableAt(ClientContext& context, const std::string& location, const Options& options) {
  ServerAddress address = AddressOf(context, location, options);
  std::vector<std::string> parts;
  for (const std::string_view segment : Split(address.path, "/")) {
    for (std::string& part : duckdb::QualifiedName::ParseComponents(PercentDecoded(segment)))
      parts.push_back(std::move(part));
  }
  if (parts.empty() || parts.size() > 3) throw Error("the location of a remote table is beacon://host:port/table");
  address.path.clear();
  return {ServerAt(address), NameSql(parts)};
}

duckdb::unique_ptr<duckdb::TableRef> Remotes::PinTable(ClientContext& context, const std::string& location,
                                                       const Options& options) {
  std::map<std::string, Value> arguments;
  for (const auto& [key, value] : options) {
    if (key == "username" || key == "password" || key == "token")
      throw Error("credentials cannot be stored with a table; use CREATE PERSISTENT SECRET, and the option 'secret'");
    arguments[key] =
        key == "tls_ca" && value.find(kPem) == std::string::npos ? std::filesystem::absolute(value).string() : value;
  }
  context.RunFunctionInTransaction([&] {
    const Table table = TableAt(context, location, options);
    const RemoteColumns columns = table.server->AskColumns(context, table.sql);
    arguments["names"] = TextList(columns.names);
    arguments["types"] = TextList(columns.types);
  });
  return CallOf(kFunction, {location}, arguments);
}

Remotes::Table Remotes::AttachedTable(ClientContext& context, const std::string& attachment, const std::string& sql) {
  std::unique_lock lock(mutex_);
  if (!attachments_.contains(attachment)) throw Error("the server has been detached");
  Table table{attachments_.at(attachment).server, sql, attachments_.at(attachment).columns[sql]};
  if (!table.columns.names.empty()) return table;
  lock.unlock();
  table.columns = table.server->AskColumns(context, sql);
  lock.lock();
  if (attachments_.contains(attachment)) attachments_.at(attachment).columns[sql] = table.columns;
  return table;
}

bool Remotes::Attach(ClientContext& context, TokenCursor cursor) {
  cursor.Take({"database"});
  const bool keeps = cursor.Take({"if", "not", "exists"});
  const std::string url = cursor.IsAt({"'"}) ? cursor.String("a URL") : "";
  if (!NamesServer(url)) return false;
  cursor.Expect({"as"});
  const std::string name = cursor.Name("a name for the server");
  const Options options = cursor.Take({"with"}) || cursor.IsAt({"("}) ? cursor.Options() : Options();
  cursor.ExpectEnd();
  if (!context.transaction.IsAutoCommit()) throw Error("a server cannot be attached in a transaction");
  if (keeps && duckdb::DatabaseManager::Get(context).GetDatabase(name)) return true;

  std::shared_ptr<Server> server;
  std::vector<std::vector<std::string>> tables;
  context.RunFunctionInTransaction([&] {
    const ServerAddress address = AddressOf(context, url, options);
    if (!address.path.empty()) throw Error("ATTACH takes a whole server; for one table, use CREATE EXTERNAL TABLE");
    server = ServerAt(address);
    tables = server->AskTables(context);
  });
  duckdb::Connection connection(*context.db);
  connection.BeginTransaction();
  if (const auto result = connection.Query("ATTACH ':memory:' AS " + Quoted(name, '"')); result->HasError())
    result->ThrowError();
  const auto database =
      duckdb::DatabaseManager::Get(context).GetDatabase(*connection.context, name)->shared_from_this();
  const std::string id = RandomName();
  AddViews(*connection.context, *database, id, tables);
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(attachments_, [](const auto& entry) { return entry.second.database.expired(); });
    attachments_[id] = {database, server};
  }
  connection.Commit();
  // A table made in it would be in this process's memory, and not on the server.
  database->SetReadOnlyDatabase();
  return true;
}

}  // namespace beacon
