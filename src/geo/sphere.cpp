#include "geo/sphere.h"

#include <algorithm>

namespace beacon::geo {
namespace {

double Dot(const Direction& a, const Direction& b) { return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]); }

Direction Cross(const Direction& a, const Direction& b) {
  return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]), (a[0] * b[1]) - (a[1] * b[0])};
}

Direction Minus(const Direction& a, const Direction& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

}  // namespace

double Lon360(double lon) {
  if (lon >= 0 && lon < 360) return lon;
  const double rest = std::abs(lon) < 360 ? lon : std::fmod(lon, 360);
  const double turned = rest < 0 ? rest + 360 : std::abs(rest);
  return turned == 360 ? 0 : turned;
}

double Lon180(double lon) {
  if (lon >= -180 && lon < 180) return lon;
  const double turned = Lon360(lon);
  return turned >= 180 ? turned - 360 : turned;
}

Arc::Arc(double west, double east) : west_(west), width_(east - west >= 360 ? 360 : Lon360(east - west)) {}

bool Arc::Contains(double lon, double slack) const { return Lon360(lon - west_ + slack) <= width_ + (2 * slack); }

bool Arc::MayMeet(double least, double most) const {
  constexpr double kSlack = 1e-3;
  if (!(least > -1e3 && most < 1e3)) return true;
  return Contains(least, kSlack) || Lon360(west_ - least) <= most - least + kSlack;
}

// Vincenty's form, which is accurate for near points and for opposite ones.
double GreatCircleDistance(double lon1, double lat1, double lon2, double lat2) {
  const double sin1 = std::sin(lat1 * kRadians);
  const double cos1 = std::cos(lat1 * kRadians);
  const double sin2 = std::sin(lat2 * kRadians);
  const double cos2 = std::cos(lat2 * kRadians);
  const double apart = Lon180(lon2 - lon1) * kRadians;
  const double east = cos2 * std::sin(apart);
  const double north = (cos1 * sin2) - (sin1 * cos2 * std::cos(apart));
  return kEarthRadius *
         std::atan2(std::sqrt((east * east) + (north * north)), (sin1 * sin2) + (cos1 * cos2 * std::cos(apart)));
}

Direction DirectionOf(double lon, double lat) {
  const double radius = std::cos(lat * kRadians);
  return {radius * std::cos(lon * kRadians), radius * std::sin(lon * kRadians), std::sin(lat * kRadians)};
}

// A fan of triangles, each by the formula of Van Oosterom and Strackee.
double PolygonArea(std::span<const Direction> corners) {
  double angle = 0;
  for (size_t i = 2; i < corners.size(); ++i) {
    const Direction& a = corners[0];
    const Direction& b = corners[i - 1];
    const Direction& c = corners[i];
    angle += 2 * std::atan2(Dot(a, Cross(Minus(b, a), Minus(c, a))), 1 + Dot(a, b) + Dot(b, c) + Dot(c, a));
  }
  return std::abs(angle) * kEarthRadius * kEarthRadius;
}

Rectangle AroundPoint(double lon, double lat, double metres) {
  const double degrees = (std::max(metres, 0.0) / kEarthRadius / kRadians) + 1e-6;
  if (!(std::abs(lat) + degrees < 90)) return {-180, lat - degrees, 180, lat + degrees};
  const double half = std::asin(std::sin(degrees * kRadians) / std::cos(lat * kRadians)) / kRadians;
  return {lon - half, lat - degrees, lon + half, lat + degrees};
}

}  // namespace beacon::geo
