#include "sql/rows/placed_parquet.h"

#include <nlohmann/json.hpp>

#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "sql/spatial/conditions.h"

namespace beacon {
namespace {

using duckdb_parquet::ColumnMetaData;
using duckdb_parquet::RowGroup;
using Path = std::vector<std::string>;

// NaN if it is not known.
double Bound(const ColumnMetaData& column, bool is_max) {
  const std::string& bytes = is_max ? column.statistics.max_value : column.statistics.min_value;
  const auto* data = reinterpret_cast<duckdb::const_data_ptr_t>(bytes.data());
  if (column.type == duckdb_parquet::Type::DOUBLE && bytes.size() == sizeof(double)) return duckdb::Load<double>(data);
  return column.type == duckdb_parquet::Type::FLOAT && bytes.size() == sizeof(float) ? duckdb::Load<float>(data) : NAN;
}

// The columns of GeoParquet 1.1 that hold each row's west, south, east and north.
std::array<Path, 4> CoveringOf(const duckdb_parquet::FileMetaData& footer, const std::string& column) {
  std::array<Path, 4> paths;
  const auto geo = std::ranges::find(footer.key_value_metadata, "geo", &duckdb_parquet::KeyValue::key);
  if (geo == footer.key_value_metadata.end()) return paths;
  try {
    const nlohmann::json all = nlohmann::json::parse(geo->value);
    const nlohmann::json& box = all.at("columns").at(column).at("covering").at("bbox");
    return {box.at("xmin").get<Path>(), box.at("ymin").get<Path>(), box.at("xmax").get<Path>(),
            box.at("ymax").get<Path>()};
  } catch (const nlohmann::json::exception&) {
    return paths;
  }
}

// From the covering, from the coordinates of a native encoding, or from Parquet's own statistics of a geometry.
geo::Rectangle BoxOf(const RowGroup& group, const std::string& name, const std::array<Path, 4>& covering) {
  std::array<double, 4> sides{NAN, NAN, NAN, NAN};
  for (const duckdb_parquet::ColumnChunk& chunk : group.columns) {
    const ColumnMetaData& column = chunk.meta_data;
    const auto& path = column.path_in_schema;
    if (path.empty()) continue;
    if (const auto& own = column.geospatial_statistics; path[0] == name && own.__isset.bbox)
      return {own.bbox.xmin, own.bbox.ymin, own.bbox.xmax, own.bbox.ymax};
    for (size_t side = 0; side < sides.size(); ++side) {
      const bool is_native = path.size() > 1 && path[0] == name && path.back() == (side % 2 == 0 ? "x" : "y");
      if (is_native || std::ranges::equal(path, covering.at(side))) sides.at(side) = Bound(column, side >= 2);
    }
  }
  return {sides[0], sides[1], sides[2], sides[3]};
}

// A box over the date line has its west beyond its east. Floats may have been rounded inwards.
bool MayMeet(double least, double most, double from, double to) {
  const double slack = 1e-6 * (std::abs(least) + std::abs(most));
  return !(least <= most) || (least - slack <= to && most + slack >= from);
}

}  // namespace

void PlacedParquetReader::AddTests(duckdb::ClientContext& context, const std::string& column,
                                   const duckdb::TableFilter& filter) {
  if (filter.filter_type == duckdb::TableFilterType::CONJUNCTION_AND) {
    for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) AddTests(context, column, *part);
  }
  if (filter.filter_type != duckdb::TableFilterType::EXPRESSION_FILTER) return;
  const duckdb::Expression& condition = *filter.Cast<duckdb::ExpressionFilter>().expr;
  if (const std::optional<geo::Arc> arc = ArcOf(context, condition)) {
    tests_->emplace_back([arc, column](const RowGroup& group) {
      return std::ranges::all_of(group.columns, [&](const duckdb_parquet::ColumnChunk& chunk) {
        const ColumnMetaData& own = chunk.meta_data;
        return own.path_in_schema.size() != 1 || own.path_in_schema[0] != column ||
               arc->MayMeet(Bound(own, false), Bound(own, true));
      });
    });
  } else if (const std::optional<geo::Rectangle> wanted = ExtentOf(context, condition)) {
    tests_->emplace_back([wanted, column, covering = CoveringOf(*GetFileMetadata(), column)](const RowGroup& group) {
      const geo::Rectangle box = BoxOf(group, column, covering);
      return MayMeet(box.west, box.east, wanted->west, wanted->east) &&
             MayMeet(box.south, box.north, wanted->south, wanted->north);
    });
  }
}

bool PlacedParquetReader::IsInPlace(duckdb::ClientContext& context, size_t group) {
  if (!filters) return true;
  if (!tests_) {
    tests_.emplace();
    for (const auto& [position, filter] : filters->filters) {
      const size_t n = column_indexes[position].GetPrimaryIndex();
      if (n < root_schema->children.size()) AddTests(context, root_schema->children[n].name, *filter);
    }
  }
  return std::ranges::all_of(*tests_, [&](const Test& test) { return test(GetFileMetadata()->row_groups[group]); });
}

bool PlacedParquetReader::TryInitializeScan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                                            duckdb::LocalTableFunctionState& local) {
  while (ParquetReader::TryInitializeScan(context, global, local)) {
    if (IsInPlace(context, next_scanned_++)) return true;
  }
  return false;
}

}  // namespace beacon
