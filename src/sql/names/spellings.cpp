#include "sql/names/spellings.h"

#include "sql/names/case_marks.h"

namespace beacon {

void Spellings::AddSource(std::span<const std::string> names) { Add(names, true); }

void Spellings::AddAliases(std::span<const std::string> names) { Add(names, false); }

void Spellings::Add(std::span<const std::string> names, bool is_source) {
  for (const std::string& name : names) {
    auto& [key, family] = *families_.try_emplace(FamilyOf(name)).first;
    family.spellings.insert(WithoutMarks(name));
    if (is_source) family.in_sources.insert(WithoutMarks(name));
    if (HasMarks(name)) family.marked = true;
    if (family.marked || family.spellings.size() > 1) colliding_.insert(key);
  }
  if (colliding_.empty()) return;
  for (const std::string& name : MarkCollisions(names)) {
    if (HasMarks(name)) families_[FamilyOf(name)].within_one_source = true;
  }
}

bool Spellings::MustStayMarked(const std::string& family) const {
  const Family& members = families_.at(family);
  return members.marked || members.within_one_source;
}

bool Spellings::CollidesInSources(const std::string& family) const {
  return families_.at(family).in_sources.size() > 1;
}

std::optional<std::string> Spellings::OtherSpelling(const std::string& name) const {
  const auto found = families_.find(FamilyOf(name));
  if (found == families_.end() || found->second.within_one_source) return std::nullopt;
  std::set<std::string> others = found->second.in_sources;
  others.erase(WithoutMarks(name));
  if (others.size() != 1) return std::nullopt;
  return *others.begin();
}

}  // namespace beacon
