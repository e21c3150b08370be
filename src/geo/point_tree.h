#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "geo/sphere.h"

namespace beacon::geo {

// Finds the nearest of many places: a k-d tree of their directions.
class PointTree {
 public:
  static constexpr uint64_t kBytesPerPoint = sizeof(Direction) + sizeof(uint64_t);

  // Places that are NaN or beyond a pole are left out.
  PointTree(std::span<const double> lons, std::span<const double> lats);

  // Its index, if there is one within the squared chord `reach`.
  std::optional<uint64_t> Nearest(const Direction& to, double reach) const;

 private:
  struct Point {
    Direction direction;
    uint64_t index;
  };
  struct Search {
    Direction to;
    double least;
    std::optional<uint64_t> index;
  };

  void Arrange(size_t begin, size_t end);
  void Visit(size_t begin, size_t end, Search& search) const;

  std::vector<Point> points_;  // The middle one of a range divides it.
  std::vector<uint8_t> axes_;  // Along which.
};

}  // namespace beacon::geo
