#include <array>

#include "common/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp"
#include "duckdb/catalog/default/default_functions.hpp"
#include "duckdb/function/scalar_macro_function.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/parser.hpp"
#include "sql/dialect/dialect.h"
#include "sql/spatial/functions.h"

namespace beacon {
namespace {

struct Macro {
  std::string_view name;
  std::string_view parameters;  // `a=1` has a default. A final `...` stands for one or more formats.
  std::string_view body;
};

constexpr size_t kMostFormats = 8;

// clang-format off
constexpr auto kMacros = std::to_array<Macro>({
    // DuckDB's own estimate is off by 13% on average, so this one is exact.
    {"approx_distinct", "x", "count(DISTINCT x)"},
    {"approx_median", "x", "approx_quantile(x, 0.5)"},
    {"approx_percentile_cont", "x, fraction, centroids=100", "approx_quantile(x, CAST(fraction AS FLOAT))"},

    {"current_timestamp", "", "get_current_timestamp()"},
    {"date_format", "x, format", "to_char(x, format)"},
    {"from_unixtime", "seconds", "arrow_cast(seconds, 'Timestamp(s)')"},
    {"to_date", "x", "arrow_cast(x, 'Date32')"},
    {"to_date", "x, ...", "CAST(to_timestamp(x, ...) AS DATE)"},
    {"to_local_time", "x", "CAST(x AS TIMESTAMP)"},
    {"to_time", "x", "CAST(x AS TIME)"},
    {"to_time", "x, ...", "CAST(to_timestamp(x, ...) AS TIME)"},
    {"to_timestamp_seconds", "x", "arrow_cast(x, 'Timestamp(s)')"},
    {"to_timestamp_seconds", "x, ...", "to_timestamp_seconds(to_timestamp(x, ...))"},
    {"to_timestamp_millis", "x", "arrow_cast(x, 'Timestamp(ms)')"},
    {"to_timestamp_millis", "x, ...", "to_timestamp_millis(to_timestamp(x, ...))"},
    {"to_timestamp_micros", "x", "arrow_cast(x, 'Timestamp(us)')"},
    {"to_timestamp_micros", "x, ...", "to_timestamp(x, ...)"},
    {"to_timestamp_nanos", "x", "arrow_cast(x, 'Timestamp(ns)')"},
    {"to_timestamp_nanos", "x, ...", "to_timestamp_nanos(to_timestamp(x, ...))"},
    {"to_unixtime", "x", "arrow_cast(to_timestamp_seconds(x), 'Int64')"},
    {"to_unixtime", "x, ...", "to_unixtime(to_timestamp(x, ...))"},

    {"nvl", "x, fallback", "coalesce(x, fallback)"},
    {"nvl2", "x, if_set, if_null", "CASE WHEN x IS NULL THEN if_null ELSE if_set END"},
    {"nanvl", "x, fallback", "CASE WHEN isnan(x) THEN fallback ELSE x END"},
    {"iszero", "x", "x = 0"},
    {"signum", "x", "CASE WHEN isnan(x) THEN CAST('nan' AS DOUBLE) ELSE sign(x) END"},

    {"btrim", "x, characters=' '", "trim(x, characters)"},
    {"find_in_set", "x, items", "CASE WHEN x IS NOT NULL AND items IS NOT NULL THEN coalesce(list_position(string_split(items, ','), x), 0) END"},
    {"substring_index", "x, delimiter, n", "substr_index(x, delimiter, n)"},
    {"regexp_like", "x, pattern, flags=''", "regexp_matches(x, '(?' || flags || ')' || pattern)"},
    {"regexp_match", "x, pattern, flags=''", "regexp_groups(x, '(?' || flags || ')' || pattern)"},
    {"regexp_count", "x, pattern, start=1, flags=''",
     "CASE WHEN start < 1 THEN error('regexp_count: start counts from 1') WHEN pattern = '' THEN 0 "
     "ELSE coalesce(len(regexp_extract_all(x[start:], '(?' || flags || ')' || pattern)), 0) END"},
    {"regexp_instr", "x, pattern, start=1, n=1, flags='', subexpression=0",
     "CASE WHEN start < 1 OR n < 1 THEN error('regexp_instr: start and N count from 1') WHEN pattern = '' THEN 0 "
     "ELSE regexp_position(x, '(?' || flags || ')' || pattern, start, n, subexpression) END"},

    // A column of characters is text already here.
    {"cast_int8_as_char", "x", "CASE WHEN typeof(x) = 'VARCHAR' THEN CAST(x AS VARCHAR) ELSE chr(CAST(x AS INTEGER) & 255) END"},
    {"map_wod_quality_flag", "x", "CASE WHEN x = 0 THEN '1' WHEN x BETWEEN 1 AND 5 THEN '3' WHEN x BETWEEN 6 AND 9 THEN '4' END"},
    {"st_within_point", "wkt, lon, lat", "st_within(st_point(lon, lat), CAST(wkt AS GEOMETRY))"},
    {"st_geojson_as_wkt", "json", "st_astext(st_geomfromgeojson(json))"},

    {"st_geomfromtext", "wkt", "CAST(CAST(wkt AS VARCHAR) AS GEOMETRY)"},
    {"st_geomfromtext", "wkt, srid", "st_setsrid(CAST(CAST(wkt AS VARCHAR) AS GEOMETRY), srid)"},
    {"st_distancesphere", "a, b", "great_circle_distance(st_x(a), st_y(a), st_x(b), st_y(b))"},
    {"st_union", "a, b", "st_union_pair(a, b)"},
    {"st_union", "g", "st_unaryunion(st_collect(list(g)))"},
    {"st_extent", "g", "st_makeenvelope(min(st_xmin(g)), min(st_ymin(g)), max(st_xmax(g)), max(st_ymax(g)))"},
});
// clang-format on

duckdb::unique_ptr<duckdb::ParsedExpression> Parse(std::string_view sql) {
  return std::move(duckdb::Parser::ParseExpressionList(std::string(sql))[0]);
}

// `formats` takes the place of the dots.
duckdb::unique_ptr<duckdb::MacroFunction> Define(const Macro& macro, const std::string& formats) {
  const auto expand = [&](std::string_view text) {
    return duckdb::StringUtil::Replace(std::string(text), "...", formats);
  };
  auto function = duckdb::make_uniq<duckdb::ScalarMacroFunction>(Parse(expand(macro.body)));
  for (const std::string parameters = expand(macro.parameters); std::string_view parameter : Split(parameters, ",")) {
    const size_t equals = parameter.find('=');
    const std::string name(Trim(parameter.substr(0, equals)));
    function->parameters.push_back(duckdb::make_uniq<duckdb::ColumnRefExpression>(name));
    if (equals != std::string_view::npos) function->default_parameters[name] = Parse(parameter.substr(equals + 1));
  }
  return function;
}

// Makes a macro or a spatial function only when a query first names it.
class MacroGenerator final : public duckdb::DefaultFunctionGenerator {
 public:
  using DefaultFunctionGenerator::CreateDefaultEntry;
  using DefaultFunctionGenerator::DefaultFunctionGenerator;

  duckdb::unique_ptr<duckdb::CatalogEntry> CreateDefaultEntry(duckdb::ClientContext& context,
                                                              const std::string& name) override {
    duckdb::CreateMacroInfo info(duckdb::CatalogType::MACRO_ENTRY);
    info.schema = schema.name;
    info.name = AsciiLower(name);
    info.temporary = true;
    info.internal = true;
    for (const Macro& macro : kMacros) {
      if (macro.name != info.name) continue;
      std::vector<std::string> formats;
      while (formats.size() < (macro.parameters.ends_with("...") ? kMostFormats : 1)) {
        formats.push_back(std::format("format{}", formats.size() + 1));
        info.macros.push_back(Define(macro, Join(formats, ", ")));
      }
    }
    if (!info.macros.empty()) return duckdb::make_uniq<duckdb::ScalarMacroCatalogEntry>(catalog, schema, info);
    duckdb::CreateScalarFunctionInfo spatial(SpatialFunctions(info.name));
    if (spatial.functions.Size() == 0) return DefaultFunctionGenerator::CreateDefaultEntry(context, name);
    return duckdb::make_uniq<duckdb::ScalarFunctionCatalogEntry>(catalog, schema, spatial);
  }

  duckdb::vector<std::string> GetDefaultEntries() override {
    duckdb::vector<std::string> names = DefaultFunctionGenerator::GetDefaultEntries();
    for (const Macro& macro : kMacros) names.emplace_back(macro.name);
    std::ranges::move(SpatialFunctionNames(), std::back_inserter(names));
    return names;
  }
};

}  // namespace

void RegisterMacros(duckdb::ExtensionLoader& loader) {
  duckdb::DatabaseInstance& database = loader.GetDatabaseInstance();
  duckdb::Catalog& catalog = duckdb::Catalog::GetSystemCatalog(database);
  auto& schema = catalog.GetSchema(duckdb::CatalogTransaction::GetSystemTransaction(database), DEFAULT_SCHEMA);
  schema.Cast<duckdb::DuckSchemaEntry>()
      .GetCatalogSet(duckdb::CatalogType::MACRO_ENTRY)
      .SetDefaultGenerator(duckdb::make_uniq<MacroGenerator>(catalog, schema));
}

}  // namespace beacon
