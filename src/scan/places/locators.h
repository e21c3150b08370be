#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "geo/point_tree.h"

// From a point's coordinates to the cells that it takes its value from.
namespace beacon {

enum class Sampling : uint8_t { kNearest, kLinear };

// None if the point lies outside.
struct Neighbours {
  size_t count = 0;
  std::array<uint64_t, 2> indexes{};
  std::array<double, 2> weights{1, 0};
};

class AxisLocator {
 public:
  // Throws unless the values are in order. With a `tolerance`, no cell is used from farther away than that.
  AxisLocator(std::vector<double> values, bool is_longitude, Sampling sampling, std::optional<double> tolerance = {});

  Neighbours Locate(double place) const;

 private:
  uint64_t IndexOf(size_t rank) const;

  std::vector<double> values_;  // Rising. Around the globe, the first comes again at the end.
  size_t count_;
  bool is_falling_;
  bool is_longitude_;
  Sampling sampling_;
  std::optional<double> tolerance_;
  // A place beyond these is outside.
  double least_ = HUGE_VAL;
  double most_ = -HUGE_VAL;
};

// For the nearest cell of a curvilinear grid.
class SurfaceLocator {
 public:
  static constexpr uint64_t kBytesPerCell = geo::PointTree::kBytesPerPoint + (4 * sizeof(double));

  SurfaceLocator(std::vector<double> lons, std::vector<double> lats, uint64_t width);

  std::optional<std::array<uint64_t, 2>> Locate(double lon, double lat) const;

 private:
  geo::Direction DirectionOf(uint64_t cell) const { return geo::DirectionOf(lons_[cell], lats_[cell]); }
  // The cells before and after, on each axis.
  std::array<std::optional<geo::Direction>, 4> Around(uint64_t cell) const;

  std::vector<double> lons_;
  std::vector<double> lats_;
  uint64_t width_;
  geo::PointTree tree_;
  double reach_ = 0;
};

}  // namespace beacon
