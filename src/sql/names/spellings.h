#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

namespace beacon {

// The ways in which a statement's columns and aliases are spelled, grouped into families that differ only in case.
class Spellings {
 public:
  // Adds the columns of one file or table.
  void AddSource(std::span<const std::string> names);

  // Adds names that the statement gives side by side, as in one SELECT list.
  void AddAliases(std::span<const std::string> names);

  // The families whose names need marks: those with several spellings, or with one that has marks already.
  const std::set<std::string>& colliding() const { return colliding_; }

  // Whether the marks of `family` are beyond the statement's control, because a source comes with them,
  // or they keep two names of one list apart.
  bool MustStayMarked(const std::string& family) const;

  // Whether `family` would collide even without the statement's aliases.
  bool CollidesInSources(const std::string& family) const;

  // The only other spelling of `name` in the sources, unless the two are different columns of one source.
  std::optional<std::string> OtherSpelling(const std::string& name) const;

 private:
  struct Family {
    std::set<std::string> spellings;
    std::set<std::string> in_sources;
    bool marked = false;
    bool within_one_source = false;
  };

  void Add(std::span<const std::string> names, bool is_source);

  std::unordered_map<std::string, Family> families_;
  std::set<std::string> colliding_;
};

}  // namespace beacon
