#pragma once

#include <array>
#include <memory>

#include "formats/modules/tiff/crs/crs.h"
#include "formats/modules/tiff/handle.h"

namespace beacon::tiff {

// Where the pixels are.
struct Georeference {
  explicit Georeference(const Handle& handle);

  // Of the centre of a pixel. Axis 0 is x, and 1 is y.
  double Coordinate(size_t axis, uint64_t row, uint64_t column) const {
    const double* terms = &transform[3 * axis];
    return terms[0] + ((static_cast<double>(column) + 0.5) * terms[1]) + ((static_cast<double>(row) + 0.5) * terms[2]);
  }
  bool is_rotated() const { return transform[2] != 0 || transform[4] != 0; }

  // As GDAL orders it: x of the first pixel's outer corner, x a column, x a row, then the same for y.
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  bool has_transform = false;
  bool is_point = false;
  GeoKeys keys;
  CrsName crs;
};

// Loads libgeotiff and PROJ.
std::shared_ptr<const Crs> FindCrs(const GeoKeys& keys);

}  // namespace beacon::tiff
