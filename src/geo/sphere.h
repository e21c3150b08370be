#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <span>

// Places on a spherical Earth, in degrees.
namespace beacon::geo {

inline constexpr double kEarthRadius = 6'371'008.8;  // The mean radius, in metres.
inline constexpr double kRadians = std::numbers::pi / 180;

// In [0, 360) and in [-180, 180). A longitude that is there already stays exactly as it is.
double Lon360(double lon);
double Lon180(double lon);

// From `west` eastwards to `east`, both included.
class Arc {
 public:
  Arc(double west, double east);

  // `slack` widens it at both ends.
  bool Contains(double lon, double slack) const;
  bool MayMeet(double least, double most) const;

 private:
  double west_;
  double width_;
};

// In metres.
double GreatCircleDistance(double lon1, double lat1, double lon2, double lat2);

using Direction = std::array<double, 3>;  // From the centre, of length 1.
Direction DirectionOf(double lon, double lat);

// It rises with the distance on the surface.
inline double SquaredChord(const Direction& a, const Direction& b) {
  return ((a[0] - b[0]) * (a[0] - b[0])) + ((a[1] - b[1]) * (a[1] - b[1])) + ((a[2] - b[2]) * (a[2] - b[2]));
}

// In square metres, with great circles for edges.
double PolygonArea(std::span<const Direction> corners);

struct Rectangle {
  double west = HUGE_VAL;
  double south = HUGE_VAL;
  double east = -HUGE_VAL;
  double north = -HUGE_VAL;
};

// Holds every place within `metres` of the point. Its west and east are for an Arc.
Rectangle AroundPoint(double lon, double lat, double metres);

}  // namespace beacon::geo
