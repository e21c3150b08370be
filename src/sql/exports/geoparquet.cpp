#include "sql/exports/geoparquet.h"

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "export/odv_export.h"
#include "sql/arrays/bridge.h"
#include "sql/bound_expression.h"
#include "sql/exports/export_file.h"
#include "sql/names/case_marks.h"
#include "sql/spatial/functions.h"

namespace beacon {
namespace {

using duckdb::LogicalType;

duckdb::vector<ExpressionPointer> WithPoints(duckdb::CopyToSelectInput& input) {
  ExportRequest request{.options = input.options};
  const bool names_columns = input.options.erase("longitude_column") + input.options.erase("latitude_column") > 0;
  const std::string crs = input.options.erase("crs") > 0 ? request.Text("crs") : "OGC:CRS84";
  const auto is_geometry = [](const ExpressionPointer& column) {
    return column->return_type.id() == duckdb::LogicalTypeId::GEOMETRY;
  };
  if (!names_columns && std::ranges::any_of(input.select_list, is_geometry)) return {};
  for (const ExpressionPointer& column : input.select_list)
    request.columns.push_back(DescribeForExport(WithoutMarks(column->GetName()), column->return_type, {}));

  duckdb::vector<ExpressionPointer> coordinates;
  for (const std::string role : {"longitude", "latitude"}) {
    const std::vector<size_t> named = request.ColumnsOf(role + "_column");
    const std::optional<size_t> column = named.empty() ? FindColumnOfRole(request.columns, role) : named[0];
    if (!column)
      throw Error(
          "GeoParquet needs a geometry or a position: name its columns with LONGITUDE_COLUMN and LATITUDE_COLUMN");
    coordinates.push_back(BindCast(input.context, input.select_list[*column]->Copy(), LogicalType::DOUBLE));
  }
  const LogicalType type = LogicalType::GEOMETRY(crs);
  const duckdb::ScalarFunction function("point_of_position", {LogicalType::DOUBLE, LogicalType::DOUBLE}, type,
                                        MakePoints);
  input.select_list.push_back(
      duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, function, std::move(coordinates), nullptr));
  input.select_list.back()->SetAlias("geometry");
  return std::move(input.select_list);
}

}  // namespace

void RegisterGeoParquet(duckdb::ExtensionLoader& loader) {
  duckdb::DatabaseInstance& database = loader.GetDatabaseInstance();
  const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(database);
  auto& schema = duckdb::Catalog::GetSystemCatalog(database).GetSchema(transaction, DEFAULT_SCHEMA);
  duckdb::CopyFunction function = schema.GetEntry(transaction, duckdb::CatalogType::COPY_FUNCTION_ENTRY, "parquet")
                                      ->Cast<duckdb::CopyFunctionCatalogEntry>()
                                      .function;
  static const duckdb::copy_options_t parquet_options = function.copy_options;
  function.name = "geoparquet";
  function.copy_to_select = [](duckdb::CopyToSelectInput& input) {
    return WithDuckDbErrors([&] { return WithPoints(input); });
  };
  function.copy_options = [](duckdb::ClientContext& context, duckdb::CopyOptionsInput& input) {
    parquet_options(context, input);
    for (const char* name : {"longitude_column", "latitude_column", "crs"})
      input.options[name] = duckdb::CopyOption(LogicalType::VARCHAR);
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace beacon
