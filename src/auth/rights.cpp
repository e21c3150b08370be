#include "auth/rights.h"

#include <algorithm>
#include <array>

#include "common/text.h"

namespace beacon {

std::string Rule::TableTarget(std::string_view catalog, std::string_view schema, std::string_view name) {
  std::vector<std::string> parts{AsciiLower(catalog), AsciiLower(schema), AsciiLower(name)};
  for (std::string& part : parts) {
    if (part.find_first_of(".\"") != std::string::npos) part = Quoted(part, '"');
  }
  return Join(parts, ".");
}

std::string_view ScopeName(Rule::Scope scope) { return std::array{"all", "table", "path"}.at(static_cast<int>(scope)); }

Rights Rights::OfAdmin() {
  Rights rights = Rights(std::set<Rule>()).AsOwner();
  rights.is_admin_ = true;
  return rights;
}

Rights::Rights(std::set<Rule> rules)
    : rules_(std::move(rules)), grants_all_(rules_.contains({})), denies_all_(rules_.contains({.denies = true})) {
  for (const Rule& rule : rules_) {
    if (rule.scope == Rule::Scope::kPath) (rule.denies ? denied_paths_ : granted_paths_).emplace_back(rule.target);
  }
}

bool Rights::MayReadTable(const std::string& table) const {
  if (denies_all_ || rules_.contains({true, Rule::Scope::kTable, table})) return false;
  return grants_all_ || rules_.contains({false, Rule::Scope::kTable, table});
}

bool Rights::IsDenied(std::string_view path) const {
  return denies_all_ || std::ranges::any_of(denied_paths_, [&](const PathPattern& pattern) {
           const PathPattern::Match match = pattern.Against(path);
           return match.is_named || match.is_below_star;
         });
}

bool Rights::MayRead(std::string_view path) const {
  const auto grants = [&](const PathPattern& pattern) { return pattern.Against(path).is_named; };
  return !IsDenied(path) && (grants_all_ || std::ranges::any_of(granted_paths_, grants));
}

bool Rights::MayEnter(std::string_view folder) const {
  const auto leads_on = [&](const PathPattern& pattern) { return pattern.Against(folder).may_match_below; };
  return folder.empty() || MayRead(folder) || (!IsDenied(folder) && std::ranges::any_of(granted_paths_, leads_on));
}

Rights Rights::AsOwner() const {
  Rights owner = *this;
  owner.grants_all_ = true;
  owner.may_name_urls_ = true;
  return owner;
}

bool Rights::HasLostAnyOf(const Rights& earlier) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) { return rule.denies && !earlier.rules_.contains(rule); }) ||
         std::ranges::any_of(earlier.rules_, [&](const Rule& rule) { return !rule.denies && !rules_.contains(rule); });
}

}  // namespace beacon
