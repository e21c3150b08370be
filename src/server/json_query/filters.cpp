#include "server/json_query/filters.h"

#include <array>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "server/json_query/members.h"

namespace beacon::server {
namespace {

std::string ColumnSql(const std::string& name, const Aliases& aliases) {
  return aliases.contains(name) ? aliases.at(name) : Quoted(name, '"');
}

// A short decimal takes the type of its column, so that 0.1 finds a FLOAT's 0.1. A long one is meant as a double.
std::string NumberSql(double number) {
  const std::string text = std::format("{:.17e}", number);
  std::array<char, 24> digits{};
  const auto fixed = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed);
  const bool is_short =
      fixed.ec == std::errc() && std::strtod(std::format("{}", static_cast<float>(number)).c_str(), nullptr) == number;
  return is_short ? std::string(digits.begin(), fixed.ptr) : text;
}

// As in 2024-01-01T01:00:00+01:00, whose offset a plain comparison would ignore.
bool IsTimeWithOffset(std::string_view text) {
  std::string shape(text);
  for (char& c : shape) c = std::isdigit(static_cast<unsigned char>(c)) != 0 ? '0' : c;
  return (shape.starts_with("0000-00-00T00:00") || shape.starts_with("0000-00-00 00:00")) &&
         !text.ends_with("+00:00") &&
         shape.find_first_of("+-", std::string_view("0000-00-00T").size()) != std::string::npos;
}

std::string OperandSql(const Json& value) {
  if (value.is_number_float()) return NumberSql(value);
  if (value.is_number() || value.is_boolean()) return value.dump();
  if (!value.is_string())
    throw Error("a filter compares with a number, a text or a boolean, not {}", value.type_name());
  const auto& text = value.get_ref<const std::string&>();
  return IsTimeWithOffset(text) ? std::format("to_timestamp({})", Quoted(text, '\'')) : Quoted(text, '\'');
}

std::string Joined(const std::vector<std::string>& terms, bool needs_all) {
  if (terms.empty()) return needs_all ? "true" : "false";
  return '(' + Join(terms, needs_all ? " AND " : " OR ") + ')';
}

std::string ComparisonsSql(Members& filter, const std::string& column) {
  std::vector<std::string> terms;
  const auto compare = [&](Members::Names names, const char* sign) {
    if (const Json* value = filter.Find(names))
      terms.push_back(std::format("{} {} {}", column, sign, OperandSql(*value)));
  };
  compare({"eq"}, "=");
  compare({"neq", "not_eq", "not_equal"}, "<>");
  compare({"gt"}, ">");
  compare({"lt"}, "<");
  compare({"gt_eq", "min", "low"}, ">=");
  compare({"lt_eq", "max", "high"}, "<=");
  filter.ExpectNoOthers();
  if (terms.empty()) throw Error("the filter on {} has nothing to compare with", column);
  return Joined(terms, true);
}

std::string PolygonSql(const Json& rings, const std::string& x, const std::string& y) {
  std::vector<std::string> texts;
  for (const Json& ring : rings) {
    if (!ring.is_array() || ring.size() < 3) throw Error("each ring of a polygon needs at least three points");
    std::vector<std::string> points;
    for (const Json& point : ring) {
      if (!point.is_array() || point.size() < 2 || !point[0].is_number() || !point[1].is_number())
        throw Error("a point of a polygon must be [longitude, latitude]");
      points.push_back(std::format("{} {}", point[0].get<double>(), point[1].get<double>()));
    }
    if (points.back() != points.front()) points.push_back(points.front());
    texts.push_back(std::format("({})", Join(points, ", ")));
  }
  return texts.empty() ? "false" : std::format("st_within_point('POLYGON({})', {}, {})", Join(texts, ", "), x, y);
}

std::string GeometrySql(const Json& value, const std::string& x, const std::string& y) {
  Members geometry(value, "a geometry");
  const std::string type = geometry.Text({"type"});
  if (type == "Polygon") return PolygonSql(geometry.Need({"coordinates"}), x, y);
  if (type == "Feature") return GeometrySql(geometry.Need({"geometry"}), x, y);
  if (type != "MultiPolygon" && type != "GeometryCollection" && type != "FeatureCollection")
    throw Error("a geometry must be made of polygons, not a {}", type);
  std::vector<std::string> terms;
  for (const Json& part : geometry.Need({"coordinates", "geometries", "features"}))
    terms.push_back(type == "MultiPolygon" ? PolygonSql(part, x, y) : GeometrySql(part, x, y));
  return Joined(terms, false);
}

std::string TermSql(Members& filter, const Aliases& aliases) {
  for (const bool needs_all : {true, false}) {
    const char* key = needs_all ? "and" : "or";
    if (filter.Find({key}) == nullptr) continue;
    std::vector<std::string> terms;
    for (const Json& part : filter.List({key})) terms.push_back(FilterSql(part, aliases));
    return Joined(terms, needs_all);
  }
  const auto column_of = [&](Members& members) {
    return ColumnSql(members.Text({"column", "for_query_parameter", "column_name"}), aliases);
  };
  for (const bool is_null : {true, false}) {
    const Json* test =
        is_null ? filter.Find({"is_null"}) : filter.Find({"is_not_null", "skip_fill_values", "skip_missing"});
    if (test == nullptr) continue;
    Members subject(*test, "a test for null");
    return column_of(subject) + (is_null ? " IS NULL" : " IS NOT NULL");
  }
  const Json* geometry = filter.Find({"geometry"});
  if (geometry == nullptr) return ComparisonsSql(filter, column_of(filter));
  return GeometrySql(*geometry, ColumnSql(filter.Text({"longitude_column", "longitude_query_parameter"}), aliases),
                     ColumnSql(filter.Text({"latitude_column", "latitude_query_parameter"}), aliases));
}

}  // namespace

std::string FilterSql(const Json& filter, const Aliases& aliases) {
  constexpr size_t kLongestSql = 64 << 20;  // Each use of an alias repeats its expression.
  Members members(filter, "a filter");
  std::string sql = TermSql(members, aliases);
  members.ExpectNoOthers();
  if (sql.size() > kLongestSql) throw Error("the filters are too long");
  return sql;
}

}  // namespace beacon::server
