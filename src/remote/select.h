#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// A query for another server while it is put together. Its parts are SQL already; printing leaves out, at every depth,
// the columns that nothing uses.
namespace beacon {

struct Select;

// What follows FROM.
struct Source {
  // Stands for it in the text of a Select. No SQL of ours has a NUL.
  std::string Placeholder() const { return '\0' + alias + '\0'; }

  std::string alias;
  std::vector<std::string> columns;  // As the Select names them.
  // With at least the columns of those numbers.
  std::function<std::string(std::span<const size_t> used, bool checks_types)> print;
  std::vector<std::string> checks;  // For a table: what follows each column in beacon_has_types.
};

// Names for the parts of one statement's queries.
class Aliases {
 public:
  void Restart() { count_ = 0; }
  std::string Next() { return 't' + std::to_string(++count_); }

 private:
  size_t count_ = 0;
};

struct Select {
  // The last clause that it has, in the order in which they apply. Only a later one can be added.
  enum class Stage : uint8_t { kRows, kGrouped, kWindowed, kOrdered, kLimited };

  // Goes before each aggregate, which is what makes a query without GROUP BY one row.
  static constexpr std::string_view kAggregateMark{"\0\0", 2};

  static Select Of(std::shared_ptr<const Source> source);
  static std::string ColumnName(size_t number) { return 'c' + std::to_string(number); }

  // As a subquery of a new one, with the same columns.
  Select Nested(Aliases& aliases) const;

  // With `checks_types`, a server like this one fails it if a table's columns are not as they were pinned.
  std::string Print(std::span<const size_t> wanted, bool checks_types) const;
  std::string PrintAll(bool checks_types) const;

  Stage stage = Stage::kRows;
  bool has_plain_columns = true;  // Each is a column of a source.
  bool is_join = false;
  std::vector<std::shared_ptr<const Source>> sources;

  std::vector<std::string> with;
  std::string distinct_on;
  std::vector<std::string> columns;
  std::string from;
  std::vector<std::string> where;
  bool is_one_group = false;
  std::string group_by;
  std::vector<std::string> having;
  std::string order_by;
  std::string limit;
};

}  // namespace beacon
