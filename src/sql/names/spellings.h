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
  // Adds one name, marked or not.
  void Add(const std::string& name);

  // Adds the columns of one file, table or list of definitions.
  void AddSource(std::span<const std::string> names);

  // The families whose names need marks: those with several spellings, or with one that has marks already.
  const std::set<std::string>& colliding() const { return colliding_; }

  // Whether the marks of `family` are beyond the statement's control, because a source comes with them.
  bool MustStayMarked(const std::string& family) const;

  // The only other spelling of `name`, unless the two are different columns of one source.
  std::optional<std::string> OtherSpelling(const std::string& name) const;

 private:
  struct Family {
    std::set<std::string> spellings;
    bool marked = false;
    bool within_one_source = false;
  };

  std::unordered_map<std::string, Family> families_;
  std::set<std::string> colliding_;
};

}  // namespace beacon
