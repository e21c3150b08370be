#include "geo/point_tree.h"

#include <algorithm>

namespace beacon::geo {
namespace {

constexpr size_t kLeafPoints = 16;

}  // namespace

PointTree::PointTree(std::span<const double> lons, std::span<const double> lats) {
  points_.reserve(lons.size());
  for (size_t i = 0; i < lons.size(); ++i) {
    if (std::isfinite(lons[i]) && std::abs(lats[i]) <= 90) points_.push_back({DirectionOf(lons[i], lats[i]), i});
  }
  axes_.resize(points_.size());
  Arrange(0, points_.size());
}

void PointTree::Arrange(size_t begin, size_t end) {
  if (end - begin <= kLeafPoints) return;
  const std::span part = std::span(points_).subspan(begin, end - begin);
  Direction least = part[0].direction;
  Direction most = least;
  for (const Point& point : part) {
    for (size_t axis = 0; axis < 3; ++axis) {
      least[axis] = std::min(least[axis], point.direction[axis]);
      most[axis] = std::max(most[axis], point.direction[axis]);
    }
  }
  const uint8_t axis = std::ranges::max({0, 1, 2}, {}, [&](int i) { return most[i] - least[i]; });
  const size_t middle = begin + (part.size() / 2);
  std::ranges::nth_element(part, part.begin() + (std::ssize(part) / 2), {},
                           [axis](const Point& point) { return point.direction[axis]; });
  axes_[middle] = axis;
  Arrange(begin, middle);
  Arrange(middle + 1, end);
}

void PointTree::Visit(size_t begin, size_t end, Search& search) const {
  const auto consider = [&](const Point& point) {
    const double chord = SquaredChord(point.direction, search.to);
    if (chord < search.least) search = {search.to, chord, point.index};
  };
  if (end - begin <= kLeafPoints) {
    std::ranges::for_each(std::span(points_).subspan(begin, end - begin), consider);
    return;
  }
  const size_t middle = begin + ((end - begin) / 2);
  consider(points_[middle]);
  const double beyond = search.to[axes_[middle]] - points_[middle].direction[axes_[middle]];
  for (const bool is_first_half : {beyond < 0, beyond >= 0}) {
    Visit(is_first_half ? begin : middle + 1, is_first_half ? middle : end, search);
    if (beyond * beyond >= search.least) return;
  }
}

std::optional<uint64_t> PointTree::Nearest(const Direction& to, double reach) const {
  Search search{to, std::nextafter(reach, HUGE_VAL)};
  Visit(0, points_.size(), search);
  return search.index;
}

}  // namespace beacon::geo
