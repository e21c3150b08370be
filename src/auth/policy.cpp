#include "auth/policy.h"

#include <nlohmann/json.hpp>

#include "common/error.h"

namespace beacon {
namespace {

using nlohmann::json;

Rule RuleOf(const json& stored) {
  Rule rule{.denies = stored.at("denies"), .target = stored.at("target")};
  const std::string name = stored.at("scope");
  for (const Rule::Scope scope : {Rule::Scope::kAll, Rule::Scope::kTable, Rule::Scope::kPath}) {
    rule.scope = scope;
    if (name == ScopeName(scope)) return rule;
  }
  throw Error("a rule has the unknown scope '{}'", name);
}

}  // namespace

Policy Policy::FromJson(const std::string& text) try {
  const json stored = json::parse(text);
  if (const int version = stored.at("version"); version > kVersion)
    throw Error("it has format version {}, from a later release; this one knows up to {}", version, kVersion);
  Policy policy{.generated_admin_hash = stored.at("generated_admin_hash")};
  for (const auto& [name, rules] : stored.at("roles").items()) {
    std::set<Rule>& role = policy.roles[name];
    for (const json& rule : rules) role.insert(RuleOf(rule));
  }
  for (const auto& [name, user] : stored.at("users").items()) {
    policy.users[name] = {user.at("password_hash"), user.at("roles")};
    for (const std::string& role : policy.users[name].roles) policy.RoleNamed(role);
  }
  return policy;
} catch (const json::exception& error) {
  throw Error("it is damaged (JSON error {})", error.id);
}

std::string Policy::ToJson() const {
  json stored{{"version", kVersion}, {"generated_admin_hash", generated_admin_hash}, {"roles", json::object()}};
  for (const auto& [name, user] : users)
    stored["users"][name] = {{"password_hash", user.password_hash}, {"roles", user.roles}};
  for (const auto& [name, rules] : roles) {
    json& role = stored["roles"][name] = json::array();
    for (const Rule& rule : rules)
      role.push_back({{"denies", rule.denies}, {"scope", ScopeName(rule.scope)}, {"target", rule.target}});
  }
  return stored.dump(2) + '\n';
}

Policy::User& Policy::UserNamed(const std::string& name) {
  if (!users.contains(name)) throw Error("there is no user '{}'", name);
  return users.at(name);
}

std::set<Rule>& Policy::RoleNamed(const std::string& name) {
  if (!roles.contains(name)) throw Error("there is no role '{}'", name);
  return roles.at(name);
}

std::set<Rule> Policy::RulesOf(const std::string& user) const {
  if (!users.contains(user)) return {{.denies = true}};
  std::set<Rule> rules;
  for (const std::string& role : users.at(user).roles) rules.insert(roles.at(role).begin(), roles.at(role).end());
  return rules;
}

}  // namespace beacon
