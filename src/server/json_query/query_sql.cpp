#include "server/json_query/query_sql.h"

#include "common/error.h"
#include "common/text.h"
#include "server/json_query/filters.h"
#include "sql/readers.h"

namespace beacon::server {
namespace {

struct Selected {
  std::string sql;
  std::string alias;
};

std::string ValueSql(const Json& value, bool is_argument) {
  if (value.is_string()) return Quoted(value.get_ref<const std::string&>(), '\'');
  if (value.is_structured()) throw Error("a value must be a number, a text or a boolean");
  // Numbers are doubles, but round(x, 2) needs an integer.
  const bool is_whole = value.is_number() && value.get<double>() == std::trunc(value.get<double>()) &&
                        std::abs(value.get<double>()) < 1e15;
  if (is_argument && is_whole && value.is_number_float()) return std::to_string(value.get<int64_t>());
  return value.is_number() && !(is_argument && value.is_number_integer()) ? std::format("{:.17e}", value.get<double>())
                                                                          : value.dump();
}

// These are grammar to DuckDB, not functions.
std::string FunctionName(const std::string& name) {
  const std::string lower = AsciiLower(name);
  return lower == "coalesce" || lower == "ifnull" || lower == "if" ? lower : Quoted(name, '"');
}

Selected SelectedOf(const Json& item, bool is_argument) {
  if (item.is_string()) return {Quoted(item.get_ref<const std::string&>(), '"')};
  Members members(item, "a selected item");
  Selected selected{.alias = members.TextOr({"alias"}, "")};
  if (members.Find({"function"}) != nullptr) {
    std::vector<std::string> arguments;
    for (const Json& argument : members.List({"args"})) arguments.push_back(SelectedOf(argument, true).sql);
    selected.sql = std::format("{}({})", FunctionName(members.Text({"function"})), Join(arguments, ", "));
  } else if (members.Find({"value"}) != nullptr || (item.contains("value") && !item.contains("column"))) {
    selected.sql = ValueSql(item["value"], is_argument);
  } else {
    selected.sql = Quoted(members.Text({"column", "column_name"}), '"');
  }
  members.ExpectNoOthers();
  return selected;
}

std::string SelectList(const Json::array_t& items, Aliases* aliases) {
  std::vector<std::string> parts;
  for (const Json& item : items) {
    const Selected selected = SelectedOf(item, false);
    const bool is_named = aliases != nullptr && !selected.alias.empty();
    parts.push_back(is_named ? std::format("{} AS {}", selected.sql, Quoted(selected.alias, '"')) : selected.sql);
    if (is_named) aliases->emplace(selected.alias, selected.sql);
  }
  return parts.empty() ? "*" : Join(parts, ", ");
}

std::string SourceSql(const Json& from) {
  if (from.is_string()) return Quoted(from.get_ref<const std::string&>(), '"');
  const auto [format, value] = TaggedValue(from, "'from'");
  Members options(value, std::format("'{}'", format));
  options.Need({"paths"});
  std::string arguments = SqlList(options.Texts({"paths"}));
  if (const Json* delimiter = options.Find({"delimiter"}); delimiter != nullptr)
    arguments += ", " + Quoted(options.Text({"delimiter"}), '\'');
  if (options.Find({"dimensions", "read_dimensions"}) != nullptr)
    arguments += ", dimensions => " + SqlList(options.Texts({"dimensions", "read_dimensions"}));
  options.Find({"statistics_columns"});  // Every column prunes.
  options.ExpectNoOthers();
  return std::format("{}({})", ReaderOfFormat(format), arguments);
}

std::string WithDistinct(const Json& value, const std::string& inner) {
  Members distinct(value.contains("distinct") ? value["distinct"] : value, "'distinct'");
  Aliases unused;
  const std::string on = SelectList(distinct.List({"on"}), nullptr);
  const std::string select = SelectList(distinct.List({"select"}), &unused);
  distinct.ExpectNoOthers();
  return std::format("SELECT DISTINCT {}{} FROM ({})", on == "*" ? "" : std::format("ON ({}) ", on), select, inner);
}

std::string OrderSql(const Json::array_t& keys) {
  std::vector<std::string> parts;
  for (const Json& key : keys) {
    const auto [direction, column] = TaggedValue(key, "each of 'sort_by'");
    if ((direction != "asc" && direction != "desc") || !column.is_string())
      throw Error(R"(each of 'sort_by' must be {{"Asc": column}} or {{"Desc": column}})");
    parts.push_back(std::format("{} {} NULLS LAST", Quoted(column.get_ref<const std::string&>(), '"'), direction));
  }
  return parts.empty() ? "" : " ORDER BY " + Join(parts, ", ");
}

}  // namespace

std::string SqlList(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted;
  quoted.reserve(texts.size());
  for (const std::string& text : texts) quoted.push_back(Quoted(text, '\''));
  return '[' + Join(quoted, ", ") + ']';
}

std::string QuerySql(Members& query, const std::string& default_table) {
  Aliases aliases;
  const std::string select = SelectList(query.List({"select", "query_parameters"}), &aliases);
  const Json* from = query.Find({"from"});
  std::string sql = std::format("SELECT {} FROM {}", select, SourceSql(from != nullptr ? *from : Json(default_table)));
  Json filters = query.List({"filters"});
  if (const Json* filter = query.Find({"filter"})) filters.push_back(*filter);
  if (!filters.empty()) sql += " WHERE " + FilterSql({{"and", std::move(filters)}}, aliases);
  if (const Json* distinct = query.Find({"distinct"})) sql = WithDistinct(*distinct, sql);
  sql += OrderSql(query.List({"sort_by"}));
  for (const char* clause : {"limit", "offset"}) {
    const Json* count = query.Find({clause});
    if (count != nullptr && !count->is_number_unsigned()) throw Error("'{}' must be a whole number, from 0", clause);
    if (count != nullptr) sql += std::format(" {} {}", clause, count->dump());
  }
  return sql;
}

}  // namespace beacon::server
