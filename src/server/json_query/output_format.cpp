#include "server/json_query/output_format.h"

#include <map>

#include "common/error.h"
#include "common/text.h"
#include "server/json_query/members.h"

namespace beacon::server {
namespace {

using Kind = OutputFormat::Kind;

// In PROJJSON. To GeoParquet it is the same as the default, CRS84, but beacon-api refuses any name but this.
constexpr const char* kEpsg4326 = R"({"type": "GeographicCRS", "name": "WGS 84",
  "datum": {"type": "GeodeticReferenceFrame", "name": "World Geodetic System 1984",
            "ellipsoid": {"name": "WGS 84", "semi_major_axis": 6378137, "inverse_flattening": 298.257223563}},
  "coordinate_system": {"subtype": "ellipsoidal", "axis": [
    {"name": "Geodetic latitude", "abbreviation": "Lat", "direction": "north", "unit": "degree"},
    {"name": "Geodetic longitude", "abbreviation": "Lon", "direction": "east", "unit": "degree"}]},
  "id": {"authority": "EPSG", "code": 4326}})";

// Returns its name, and adds what else is said of it.
std::string OdvColumn(const Json& value, std::vector<std::string>& attributes) {
  if (value.is_string()) return value;
  Members column(value, "an ODV column");
  std::string name = column.Text({"column_name"});
  const auto add = [&](Members::Names names) {
    const Json* given = column.Find(names);
    if (given != nullptr)
      attributes.insert(attributes.end(),
                        {name, *names.begin(), given->is_string() ? given->get<std::string>() : given->dump()});
  };
  add({"units", "unit"});
  add({"comment"});
  add({"significant_digits"});
  add({"qf_column"});
  column.ExpectNoOthers();
  return name;
}

void AddOdvOptions(Members& options, OutputTarget& target) {
  std::vector<std::string> attributes;
  for (const char* role : {"longitude_column", "latitude_column", "depth_column", "time_column", "key_column"}) {
    if (const Json* column = options.Find({role})) target.options.push_back({role, {OdvColumn(*column, attributes)}});
  }
  const auto add_list = [&](Members::Names names) {
    if (options.Find(names) == nullptr) return;
    std::vector<std::string>& columns = target.options.emplace_back(*names.begin(), std::vector<std::string>()).second;
    for (const Json& column : options.List(names)) columns.push_back(OdvColumn(column, attributes));
  };
  add_list({"data_columns"});
  add_list({"meta_columns", "metadata_columns"});
  if (options.Find({"qf_schema"}) != nullptr) target.options.push_back({"qf_schema", {options.Text({"qf_schema"})}});
  if (!attributes.empty()) target.options.emplace_back("attributes", attributes);
  // They choose among the original's ways to split and pack the archive. Here it is one deflated file.
  for (const char* unused : {"feature_type_column", "archiving", "compression"}) options.Find({unused});
}

}  // namespace

OutputFormat OutputFormat::Of(const Json* output) {
  if (output == nullptr) return {};
  const auto [name, value] = TaggedValue(Members(*output, "'output'").Need({"format"}), "the output's 'format'");
  const OutputFormat arrow{Kind::kArrowFile, "application/vnd.apache.arrow.file", "output.arrow"};
  const OutputFormat netcdf{Kind::kFile, "application/x-netcdf", "output.nc", {.format = "netcdf"}};
  const OutputFormat hdf5{Kind::kFile, "application/x-netcdf", "output.nc", {.format = "hdf5"}};
  const std::map<std::string, OutputFormat> formats{
      {"arrow", arrow},
      {"ipc", arrow},
      {"csv", {Kind::kCsv, "text/csv", "output.csv"}},
      {"json", {Kind::kJson, "application/json", "output.json"}},
      {"parquet", {Kind::kFile, "application/vnd.apache.parquet", "output.parquet", {.format = "parquet"}}},
      {"geoparquet", {Kind::kFile, "application/vnd.apache.parquet", "output.geoparquet", {.format = "geoparquet"}}},
      {"netcdf", netcdf},
      {"ndnetcdf", netcdf},
      {"nd_netcdf", netcdf},
      {"hdf5", hdf5},
      {"h5", hdf5},
      {"zarr", {Kind::kZippedFile, "application/zip", "output.zarr.zip", {.format = "zarr"}}},
      {"odv", {Kind::kZippedFile, "application/zip", "output.zip", {.format = "odv"}}}};
  if (!formats.contains(name)) {
    std::vector<std::string> names;
    names.reserve(formats.size());
    for (const auto& [known, format] : formats) names.push_back(known);
    throw Error("there is no output format '{}'; the formats are: {}", name, Join(names, ", "));
  }
  OutputFormat format = formats.at(name);
  Members options(value, std::format("the output format '{}'", name));
  if (name == "geoparquet") format.target.options.push_back({"crs", {kEpsg4326}});
  if (name == "odv") AddOdvOptions(options, format.target);
  if (name.starts_with("nd") || (name == "zarr" && options.Find({"dimension_columns"}) != nullptr)) {
    options.Need({"dimension_columns"});
    format.target.options.emplace_back("dimensions", options.Texts({"dimension_columns"}));
  }
  for (const char* role : {"longitude_column", "latitude_column"}) {
    if (name == "geoparquet" && options.Find({role}) != nullptr)
      format.target.options.push_back({role, {options.Text({role})}});
  }
  options.ExpectNoOthers();
  return format;
}

}  // namespace beacon::server
