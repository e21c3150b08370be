#include "sql/access/access_statements.h"

#include "auth/crypto.h"
#include "common/error.h"
#include "common/text.h"
#include "duckdb/main/database_manager.hpp"
#include "sql/access/session_access.h"
#include "sql/catalog/stored_tables.h"
#include "sql/database.h"
#include "sql/known_rows.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::Value;
using Change = std::function<void(Policy&)>;

std::string TakeName(TokenCursor& cursor, std::string_view what) {
  std::string name = AsciiLower(cursor.Text(what));
  if (name.empty() || name.find(':') != std::string::npos) throw Error("{} cannot be empty or have a colon", what);
  return name;
}

std::string TakePasswordHash(TokenCursor& cursor, const std::string& user) {
  if (user == Principal::kAnonymous) throw Error("the user 'anonymous' is built in, and has no password");
  cursor.Take({"with"});
  cursor.Expect({"password"});
  const std::string password = cursor.String("a password");
  if (password.empty()) throw Error("a password cannot be empty");
  return HashPassword(password);
}

Change ParseCreate(TokenCursor& cursor, bool is_user) {
  const bool keeps = cursor.Take({"if", "not", "exists"});
  const std::string name = TakeName(cursor, is_user ? "the name of a user" : "the name of a role");
  const std::string hash = is_user ? TakePasswordHash(cursor, name) : "";
  return [=](Policy& policy) {
    const bool is_new = is_user ? policy.users.try_emplace(name, hash).second : policy.roles.try_emplace(name).second;
    if (!is_new && !keeps) throw Error("the {} '{}' exists already", is_user ? "user" : "role", name);
  };
}

Change ParseDrop(TokenCursor& cursor, bool is_user) {
  const bool may_lack = cursor.Take({"if", "exists"});
  const std::string name = TakeName(cursor, is_user ? "the name of a user" : "the name of a role");
  if (is_user && name == Principal::kAnonymous) throw Error("the user 'anonymous' is built in");
  return [=](Policy& policy) {
    if ((is_user ? policy.users.erase(name) : policy.roles.erase(name)) == 0 && !may_lack)
      throw Error("there is no {} '{}'", is_user ? "user" : "role", name);
    for (auto& [other, user] : policy.users) {
      if (!is_user) user.roles.erase(name);
    }
  };
}

Change ParseAlterUser(TokenCursor& cursor) {
  const std::string name = TakeName(cursor, "the name of a user");
  return [name, hash = TakePasswordHash(cursor, name)](Policy& policy) { policy.UserNamed(name).password_hash = hash; };
}

Change ParseMembership(TokenCursor& cursor, bool adds) {
  const std::string role = TakeName(cursor, "the name of a role");
  cursor.Expect({adds ? "to" : "from"});
  cursor.Take({"user"});
  const std::string user = TakeName(cursor, "the name of a user");
  return [=](Policy& policy) {
    policy.RoleNamed(role);
    if (adds) {
      policy.UserNamed(user).roles.insert(role);
    } else if (policy.UserNamed(user).roles.erase(role) == 0) {
      throw Error("the user '{}' does not have the role '{}'", user, role);
    }
  };
}

// A rule may come before its table.
std::string TargetOf(ClientContext& context, const std::vector<std::string>& parts) {
  duckdb::QualifiedName name = QualifiedNameOf(parts);
  if (const std::optional<StoredTable> table = FindStoredTable(context, name)) name = table->name;
  return Rule::TableTarget(name.catalog.empty() ? Database::kCatalog : name.catalog,
                           name.schema.empty() ? Database::kSchema : name.schema, name.name);
}

Change ParseRule(ClientContext& context, TokenCursor& cursor, bool adds, bool denies) {
  if (!cursor.Take({"select"})) cursor.Fail("SELECT or ROLE (only the admin writes)");
  Rule rule{.denies = denies};
  if (cursor.Take({"on", "path"})) {
    rule = {denies, Rule::Scope::kPath, PathPattern(cursor.String("a path")).text()};
  } else if (!cursor.Take({"on", "all"}) && (cursor.Take({"on", "table"}) || cursor.Take({"on"}))) {
    rule = {denies, Rule::Scope::kTable, TargetOf(context, cursor.QualifiedName("the name of a table"))};
  }
  cursor.Expect({adds ? "to" : "from"});
  cursor.Take({"role"});
  const std::string role = TakeName(cursor, "the name of a role");
  return [=](Policy& policy) {
    if (adds) {
      policy.RoleNamed(role).insert(rule);
    } else if (policy.RoleNamed(role).erase(rule) == 0) {
      // Silence would let the admin believe that a wider grant had been narrowed.
      throw Error("the role '{}' has no such {}; SHOW GRANTS lists its rules", role, denies ? "DENY" : "GRANT");
    }
  };
}

Change ParseChange(ClientContext& context, TokenCursor& cursor) {
  for (const std::string_view kind : {"user", "role"}) {
    if (cursor.Take({"create", kind})) return ParseCreate(cursor, kind == "user");
    if (cursor.Take({"drop", kind})) return ParseDrop(cursor, kind == "user");
  }
  if (cursor.Take({"alter", "user"})) return ParseAlterUser(cursor);
  if (cursor.Take({"grant", "role"})) return ParseMembership(cursor, true);
  if (cursor.Take({"revoke", "role"})) return ParseMembership(cursor, false);
  if (cursor.Take({"grant"})) return ParseRule(context, cursor, true, false);
  if (cursor.Take({"deny"})) return ParseRule(context, cursor, true, true);
  if (cursor.Take({"revoke"})) return ParseRule(context, cursor, false, cursor.Take({"deny"}));
  return nullptr;
}

duckdb::unique_ptr<duckdb::FunctionData> BindListing(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                                     duckdb::vector<LogicalType>& types,
                                                     duckdb::vector<std::string>& names) {
  const std::shared_ptr<const Policy> policy = SessionAccess::Of(context).control().policy();
  auto listing = duckdb::make_uniq<KnownRows>();
  if (input.table_function.name == "list_users") {
    names = {"name", "roles"};
    types = {LogicalType::VARCHAR, LogicalType::LIST(LogicalType::VARCHAR)};
    for (const auto& [name, user] : policy->users)
      listing->rows.push_back(
          {name, Value::LIST(LogicalType::VARCHAR, duckdb::vector<Value>(user.roles.begin(), user.roles.end()))});
    return listing;
  }
  const bool lists_rules = input.table_function.name == "list_grants";
  names = {"name"};
  if (lists_rules) names = {"role", "effect", "scope", "target"};
  types.assign(names.size(), LogicalType::VARCHAR);
  for (const auto& [role, rules] : policy->roles) {
    if (!lists_rules) listing->rows.push_back({role});
    for (const Rule& rule : lists_rules ? rules : std::set<Rule>())
      listing->rows.push_back({role, rule.denies ? "DENY" : "GRANT", std::string(ScopeName(rule.scope)), rule.target});
  }
  return listing;
}

}  // namespace

bool RunAccessStatement(ClientContext& context, TokenCursor cursor) {
  const Change change = ParseChange(context, cursor);
  if (!change) return false;
  cursor.ExpectEnd();
  if (!context.transaction.IsAutoCommit()) throw Error("users, roles and rules cannot change in a transaction");
  SessionAccess::Of(context).control().Change(change);
  return true;
}

void RegisterAccessFunctions(duckdb::ExtensionLoader& loader) {
  for (const char* name : {"list_users", "list_roles", "list_grants"})
    loader.RegisterFunction(KnownRows::Function(name, {}, BindListing));
}

}  // namespace beacon
