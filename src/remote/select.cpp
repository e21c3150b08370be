#include "remote/select.h"

#include <format>
#include <numeric>
#include <set>

#include "common/text.h"

namespace beacon {
namespace {

void AddClause(std::string& sql, std::string_view keyword, const std::string& text) {
  if (!text.empty()) sql += std::format(" {} {}", keyword, text);
}

// A string that happens to spell a column only makes it fetched in vain.
std::vector<size_t> UsedColumns(const Source& source, const std::string& text) {
  const std::string prefix = source.alias + '.';
  std::set<std::string_view> references;
  for (size_t start = text.find(prefix); start != std::string::npos; start = text.find(prefix, start + 1)) {
    size_t end = start + prefix.size();
    if (text[end] != '"') end = text.find_first_not_of("c0123456789", end);
    while (end < text.size() && text[end] == '"') end = std::min(text.find('"', end + 1), text.size() - 1) + 1;
    references.insert(std::string_view(text).substr(start, end - start));
  }
  std::vector<size_t> used;
  for (size_t i = 0; i < source.columns.size(); ++i) {
    if (references.contains(source.columns[i])) used.push_back(i);
  }
  return used;
}

}  // namespace

Select Select::Of(std::shared_ptr<const Source> source) {
  Select select{.columns = source->columns, .from = source->Placeholder()};
  select.sources.push_back(std::move(source));
  return select;
}

Select Select::Nested(Aliases& aliases) const {
  auto source = std::make_shared<Source>(aliases.Next());
  for (size_t i = 0; i < columns.size(); ++i) source->columns.push_back(source->alias + '.' + ColumnName(i));
  source->print = [inner = *this](std::span<const size_t> used, bool checks_types) {
    return '(' + inner.Print(used, checks_types) + ')';
  };
  return Of(std::move(source));
}

std::string Select::Print(std::span<const size_t> wanted, bool checks_types) const {
  std::vector<std::string> list;
  for (const size_t i : wanted) list.push_back(std::format("{} AS {}", columns[i], ColumnName(i)));
  if (is_one_group && Join(list, "").find(kAggregateMark) == std::string::npos) list.emplace_back("count(*) AS n");
  if (list.empty()) list.emplace_back("true AS n");
  std::string head = std::format(
      "SELECT {}{}", distinct_on.empty() ? "" : std::format("DISTINCT ON ({}) ", distinct_on), Join(list, ", "));
  AddClause(head, "FROM", from);
  std::string tail;
  AddClause(tail, "GROUP BY", group_by);
  AddClause(tail, "HAVING", Join(having, " AND "));
  AddClause(tail, "ORDER BY", order_by);
  tail += limit;

  std::vector<std::string> conditions = where;
  const std::string own_text = std::format("{} {} {}", head, Join(where, " "), tail);
  std::vector<std::string> printed;
  for (const auto& source : sources) {
    const std::vector<size_t> used = UsedColumns(*source, own_text);
    printed.push_back(std::format("{} AS {}", source->print(used, checks_types), source->alias));
    std::vector<std::string> checks;
    for (const size_t i : checks_types && !source->checks.empty() ? used : std::vector<size_t>())
      checks.push_back(std::format("{}, {}", source->columns[i], source->checks[i]));
    if (!checks.empty()) conditions.push_back(std::format("beacon_has_types({})", Join(checks, ", ")));
  }
  AddClause(head, "WHERE", Join(conditions, " AND "));
  std::string sql = head + tail;
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::string placeholder = sources[i]->Placeholder();
    for (size_t at = sql.find(placeholder); at != std::string::npos; at = sql.find(placeholder, at))
      sql.replace(at, placeholder.size(), printed[i]);
  }
  std::erase(sql, '\0');
  return with.empty() ? sql : std::format("WITH {} {}", Join(with, ", "), sql);
}

std::string Select::PrintAll(bool checks_types) const {
  std::vector<size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  return Print(all, checks_types);
}

}  // namespace beacon
