#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "auth/path_pattern.h"

namespace beacon {

// Who asks.
struct Principal {
  static constexpr std::string_view kAnonymous = "anonymous";

  std::string name{kAnonymous};
  bool is_admin = false;

  bool operator==(const Principal&) const = default;
};

// One GRANT or DENY of SELECT.
struct Rule {
  enum class Scope : uint8_t { kAll, kTable, kPath };

  // One spelling for a table, in any letter case.
  static std::string TableTarget(std::string_view catalog, std::string_view schema, std::string_view name);

  bool denies = false;
  Scope scope = Scope::kAll;
  std::string target;

  auto operator<=>(const Rule&) const = default;
};

std::string_view ScopeName(Rule::Scope scope);

// What one principal may read: nothing but what a rule grants and none denies.
class Rights {
 public:
  static Rights OfAdmin();
  explicit Rights(std::set<Rule> rules);

  bool is_admin() const { return is_admin_; }
  bool may_name_urls() const { return may_name_urls_; }

  // `table` is a TableTarget.
  bool MayReadTable(const std::string& table) const;

  // `path` is from the root, or a URL.
  bool MayRead(std::string_view path) const;
  bool IsDenied(std::string_view path) const;
  // Whether there could be something to read in it.
  bool MayEnter(std::string_view folder) const;

  // Those with which a view or a table reads for this principal: all that is not denied.
  Rights AsOwner() const;

  bool HasLostAnyOf(const Rights& earlier) const;

 private:
  std::set<Rule> rules_;
  std::vector<PathPattern> granted_paths_;
  std::vector<PathPattern> denied_paths_;
  bool grants_all_;
  bool denies_all_;
  bool is_admin_ = false;
  bool may_name_urls_ = false;
};

}  // namespace beacon
