#include "formats/modules/tiff/georeference.h"

#include <geokeys.h>
#include <geovalues.h>
#include <xtiffio.h>

#include <cmath>
#include <format>
#include <optional>

#include "common/error.h"
#include "common/module.h"

namespace beacon::tiff {
namespace {

constexpr size_t kTiepointSize = 6;

// The directory has a header of four numbers, then four for each key: its id, the tag that holds its values (0 if
// it is one number in place), their count, and the number or offset.
uint16_t ShortKey(const GeoKeys& keys, geokey_t key) {
  const std::vector<uint16_t>& directory = keys.directory;
  for (size_t at = 4; at + 4 <= directory.size() && at / 4 <= directory[3]; at += 4) {
    if (directory[at] == key && directory[at + 1] == 0) return directory[at + 3];
  }
  return 0;
}

std::optional<std::array<double, 6>> ReadTransform(const Handle& handle, const std::vector<double>& tiepoints) {
  const std::vector<double> scale = handle.Doubles(TIFFTAG_GEOPIXELSCALE);
  if (scale.size() >= 2 && scale[0] != 0 && scale[1] != 0 && tiepoints.size() >= kTiepointSize) {
    // Writers that make the second scale negative mean north-up all the same, and GDAL reads them so.
    const double down = -std::abs(scale[1]);
    return {{tiepoints[3] - (tiepoints[0] * scale[0]), scale[0], 0, tiepoints[4] - (tiepoints[1] * down), 0, down}};
  }
  const std::vector<double> matrix = handle.Doubles(TIFFTAG_GEOTRANSMATRIX);
  if (matrix.size() != 16) return std::nullopt;
  return {{matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]}};
}

// An EPSG code in its usual unit needs no database.
CrsName NameCrs(const GeoKeys& keys) {
  const uint16_t model = ShortKey(keys, GTModelTypeGeoKey);
  const uint16_t projected = ShortKey(keys, ProjectedCSTypeGeoKey);
  const uint16_t geographic = ShortKey(keys, GeographicTypeGeoKey);
  if (model == 0 && projected == 0 && geographic == 0 && keys.text.empty()) return {.problem = "the file has no CRS"};
  const bool is_geographic = model == ModelTypeGeographic || (model == 0 && projected == 0);
  const uint16_t code = is_geographic ? geographic : projected;
  const uint16_t unit = is_geographic ? 0 : ShortKey(keys, ProjLinearUnitsGeoKey);
  if (code == 0 || code >= KvUserDefined || (unit != 0 && unit != Linear_Meter)) return FindCrs(keys)->name();
  return {.text = std::format("EPSG:{}", code), .is_lon_lat = is_geographic && IsLikeWgs84(code)};
}

}  // namespace

Georeference::Georeference(const Handle& handle)
    : keys{handle.Shorts(TIFFTAG_GEOKEYDIRECTORY), handle.Doubles(TIFFTAG_GEODOUBLEPARAMS),
           handle.Text(TIFFTAG_GEOASCIIPARAMS)} {
  const std::vector<uint16_t>& directory = keys.directory;
  if (!directory.empty() && (directory.size() < 4 || directory.size() / 4 <= directory[3])) {
    throw Error("the GeoTIFF keys are damaged: their directory is too short");
  }
  is_point = ShortKey(keys, GTRasterTypeGeoKey) == RasterPixelIsPoint;
  const std::vector<double> tiepoints = handle.Doubles(TIFFTAG_GEOTIEPOINTS);
  const auto stored = ReadTransform(handle, tiepoints);
  if (!stored) {
    crs.problem = tiepoints.empty() ? "the file is not georeferenced"
                                    : "the file is located only by ground control points; warp it to a grid first";
    return;
  }
  has_transform = true;
  transform = *stored;
  if (is_point) {
    transform[0] -= (transform[1] + transform[2]) / 2;
    transform[3] -= (transform[4] + transform[5]) / 2;
  }
  crs = NameCrs(keys);
}

std::shared_ptr<const Crs> FindCrs(const GeoKeys& keys) {
  static auto* const find = ModuleFunction<decltype(BeaconFindCrs)>("tiff_crs", "BeaconFindCrs");
  std::shared_ptr<const Crs> crs;
  find(keys, crs);
  return crs;
}

}  // namespace beacon::tiff
