#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

// What the TIFF module asks of the module that holds libgeotiff and PROJ.
namespace beacon::tiff {

// The three tags that hold the GeoTIFF keys.
struct GeoKeys {
  std::vector<uint16_t> directory;
  std::vector<double> doubles;
  std::string text;

  bool operator==(const GeoKeys&) const = default;
};

// Whether the EPSG code is of a geographic CRS in degrees that is within about two metres of WGS 84.
constexpr bool IsLikeWgs84(int code) {
  // WGS 84 twice, NAD83 thrice, ETRS89, GDA94, GDA2020, NZGD2000, SIRGAS 2000, JGD2000, JGD2011 and CGCS2000.
  constexpr std::array kCodes{4326, 4979, 4269, 4617, 6318, 4258, 4283, 7844, 4167, 4674, 4612, 6668, 4490};
  return std::ranges::count(kCodes, code) > 0;
}

struct CrsName {
  std::string text;         // "EPSG:32631", or WKT. Empty if there is no usable CRS.
  std::string problem;      // Why there is none.
  bool is_lon_lat = false;  // Coordinates need no transformation.
};

// Thread-safe.
class Crs {
 public:
  virtual ~Crs() = default;

  virtual const CrsName& name() const = 0;

  // Turns pairs of x and y into longitude and latitude, or NaNs where there are none. Throws if the CRS is not usable.
  virtual void ToLonLat(std::span<double> pairs) const = 0;
};

}  // namespace beacon::tiff

extern "C" [[gnu::visibility("default")]] void BeaconFindCrs(const beacon::tiff::GeoKeys& keys,
                                                             std::shared_ptr<const beacon::tiff::Crs>& out);
