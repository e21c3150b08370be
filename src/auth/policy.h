#pragma once

#include <map>
#include <set>
#include <string>

#include "auth/rights.h"

namespace beacon {

// The users, the roles and their rules. Names are in lower case.
struct Policy {
  struct User {
    std::string password_hash;  // Empty for `anonymous`.
    std::set<std::string> roles;
  };

  static constexpr int kVersion = 1;

  static Policy FromJson(const std::string& text);
  std::string ToJson() const;

  // These throw if there is none of that name.
  User& UserNamed(const std::string& name);
  std::set<Rule>& RoleNamed(const std::string& name);

  // Those of all the user's roles. A user who is gone is denied everything.
  std::set<Rule> RulesOf(const std::string& user) const;

  std::map<std::string, User> users{{std::string(Principal::kAnonymous), {}}};
  std::map<std::string, std::set<Rule>> roles;
  std::string generated_admin_hash;  // Of the password that a server made up, if one has.
};

}  // namespace beacon
