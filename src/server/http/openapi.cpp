#include "server/http/openapi.h"

#include "common/text.h"

namespace beacon::server {
namespace {

constexpr const char* kComponents = R"({
  "securitySchemes": {"basic": {"type": "http", "scheme": "basic"}, "bearer": {"type": "http", "scheme": "bearer"}},
  "schemas": {
    "Query": {
      "type": "object", "description": "Either sql, or the keys of a JSON query. Null counts as absent.",
      "examples": [{"sql": "SELECT 1", "output": {"format": "csv"}}],
      "properties": {
        "sql": {"type": ["string", "null"]},
        "from": {"type": ["string", "object", "null"], "description": "A table, or {format: {paths: [...]}}"},
        "select": {"type": ["array", "null"], "items": {"$ref": "#/components/schemas/Selected"}},
        "filter": {"$ref": "#/components/schemas/Filter"},
        "filters": {"type": ["array", "null"], "items": {"$ref": "#/components/schemas/Filter"}},
        "sort_by": {"type": ["array", "null"], "items": {"type": "object", "properties": {
          "Asc": {"type": "string"}, "Desc": {"type": "string"}}}},
        "distinct": {"type": ["object", "null"], "properties": {
          "on": {"type": "array", "items": {"$ref": "#/components/schemas/Selected"}},
          "select": {"type": "array", "items": {"$ref": "#/components/schemas/Selected"}}}},
        "offset": {"type": ["integer", "null"], "minimum": 0},
        "limit": {"type": ["integer", "null"], "minimum": 0},
        "output": {"type": ["object", "null"], "required": ["format"], "properties": {"format": {
          "type": ["string", "object"],
          "description": "csv, json, arrow, parquet, netcdf or hdf5; or geoparquet, nd_netcdf or odv with options"}}}}},
    "Selected": {
      "type": ["string", "object"],
      "properties": {
        "column": {"type": "string"}, "function": {"type": "string"}, "value": {}, "alias": {"type": ["string", "null"]},
        "args": {"type": "array", "items": {"$ref": "#/components/schemas/Selected"}}}},
    "Filter": {
      "type": ["object", "null"],
      "properties": {
        "column": {"type": "string"}, "eq": {}, "neq": {}, "gt": {}, "gt_eq": {}, "lt": {}, "lt_eq": {},
        "and": {"type": "array", "items": {"$ref": "#/components/schemas/Filter"}},
        "or": {"type": "array", "items": {"$ref": "#/components/schemas/Filter"}},
        "is_null": {"type": "object"}, "is_not_null": {"type": "object"},
        "longitude_column": {"type": "string"}, "latitude_column": {"type": "string"},
        "geometry": {"type": "object", "description": "GeoJSON polygons"}}}}})";

constexpr const char* kResponses = R"({
  "2XX": {"description": "Done"},
  "default": {"description": "Why it has failed", "content": {"application/json": {"schema": {"type": "string"}}}}})";

Json Parameter(const std::string& name, const char* place, bool is_required) {
  return {{"name", name}, {"in", place}, {"required", is_required}, {"schema", {{"type", "string"}}}};
}

Json Operation(const Route& route) {
  Json operation{{"summary", route.summary}, {"parameters", Json::array()}, {"responses", Json::parse(kResponses)}};
  for (const std::string& name : route.parameters)
    operation["parameters"].push_back(Parameter(name.substr(0, name.find('!')), "query", name.ends_with('!')));
  if (const std::string_view last = BaseName(route.path); last.starts_with('{'))
    operation["parameters"].push_back(Parameter(std::string(last.substr(1, last.size() - 2)), "path", true));
  operation["security"] = Json::parse(R"([{"basic": []}, {"bearer": []}])");
  if (route.access != Route::Access::kAdmin) operation["security"].push_back(Json::object());
  if (route.body == Route::Body::kNone) return operation;
  Json& schema = operation["requestBody"]["content"][route.body == Route::Body::kBytes ? "application/octet-stream"
                                                                                       : "application/json"]["schema"];
  if (route.body == Route::Body::kQuery) {
    schema["$ref"] = "#/components/schemas/Query";
  } else {
    schema["type"] = route.body == Route::Body::kJson ? "object" : "string";
  }
  return operation;
}

}  // namespace

Json OpenApi(const std::vector<Route>& routes, const std::string& base_path) {
  Json document{{"openapi", "3.1.0"}, {"info", {{"title", "Beacon"}, {"version", Version()}}}};
  document["servers"][0]["url"] = base_path.empty() ? "/" : base_path;
  for (const Route& route : routes) document["paths"][route.path][AsciiLower(route.method)] = Operation(route);
  document["components"] = Json::parse(kComponents);
  return document;
}

}  // namespace beacon::server
