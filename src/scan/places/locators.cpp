#include "scan/places/locators.h"

#include <algorithm>

#include "cf/coordinates.h"

namespace beacon {

AxisLocator::AxisLocator(std::vector<double> values, bool is_longitude, Sampling sampling,
                         std::optional<double> tolerance)
    : values_(std::move(values)),
      count_(values_.size()),
      is_longitude_(is_longitude),
      sampling_(sampling),
      tolerance_(tolerance) {
  if (is_longitude) Unwrap(values_);
  if (!IsMonotonic(values_)) throw Error("its values are not in order, or some are missing");
  is_falling_ = count_ > 1 && values_[0] > values_[1];
  if (is_falling_) std::ranges::reverse(values_);
  if (count_ == 0) return;
  const double first_step = count_ > 1 ? values_[1] - values_[0] : 0;
  const double last_step = count_ > 1 ? values_[count_ - 1] - values_[count_ - 2] : 0;
  const double seam = values_.front() + 360 - values_.back();
  const bool wraps = is_longitude && seam < 1.5 * std::max(first_step, last_step);
  if (wraps && seam > 0) values_.push_back(values_.front() + 360);
  const bool has_margin = sampling == Sampling::kNearest && !wraps;
  least_ = values_.front() - (has_margin ? tolerance.value_or(first_step / 2) : 0);
  most_ = values_.back() + (has_margin ? tolerance.value_or(last_step / 2) : 0);
}

uint64_t AxisLocator::IndexOf(size_t rank) const {
  if (rank == count_) rank = 0;
  return is_falling_ ? count_ - 1 - rank : rank;
}

Neighbours AxisLocator::Locate(double place) const {
  if (is_longitude_ && (place < least_ || place > most_)) place += 360 * std::ceil((least_ - place) / 360);
  if (!(place >= least_ && place <= most_)) return {};
  // Without branches, which scattered points would mispredict.
  size_t below = 0;
  for (size_t left = values_.size(); left > 1; left -= left / 2)
    below += values_[below + (left / 2)] <= place ? left / 2 : 0;
  const size_t above = std::min(below + 1, values_.size() - 1);
  const double back = place - values_[below];
  const double ahead = std::abs(values_[above] - place);
  const double allowed = tolerance_.value_or(HUGE_VAL);
  if (sampling_ == Sampling::kNearest || back == 0) {
    if (std::min(std::abs(back), ahead) > allowed) return {};
    return {1, {IndexOf(back < ahead ? below : above)}};
  }
  if (std::max(back, ahead) > allowed) return {};
  return {2, {IndexOf(below), IndexOf(above)}, {ahead / (back + ahead), back / (back + ahead)}};
}

SurfaceLocator::SurfaceLocator(std::vector<double> lons, std::vector<double> lats, uint64_t width)
    : lons_(std::move(lons)), lats_(std::move(lats)), width_(width), tree_(lons_, lats_) {
  // It only spares the search for far points, so a generous guess from a sample will do.
  constexpr uint64_t kSamples = 10'007;
  for (uint64_t cell = 0; cell < lons_.size(); cell += 1 + (lons_.size() / kSamples)) {
    for (const auto& other : Around(cell)) {
      if (other) reach_ = std::fmax(reach_, 16 * geo::SquaredChord(*other, DirectionOf(cell)));
    }
  }
}

std::array<std::optional<geo::Direction>, 4> SurfaceLocator::Around(uint64_t cell) const {
  const auto at = [&](bool exists, uint64_t other) {
    return exists && std::isfinite(lons_[other]) && std::abs(lats_[other]) <= 90 ? std::optional(DirectionOf(other))
                                                                                 : std::nullopt;
  };
  return {at(cell >= width_, cell - width_), at(cell + width_ < lons_.size(), cell + width_),
          at(cell % width_ > 0, cell - 1), at((cell % width_) + 1 < width_, cell + 1)};
}

std::optional<std::array<uint64_t, 2>> SurfaceLocator::Locate(double lon, double lat) const {
  if (!std::isfinite(lon) || !(std::abs(lat) <= 90)) return std::nullopt;
  const geo::Direction point = geo::DirectionOf(lon, lat);
  const std::optional<uint64_t> cell = tree_.Nearest(point, reach_);
  if (!cell) return std::nullopt;
  const geo::Direction centre = DirectionOf(*cell);
  const double chord = geo::SquaredChord(point, centre);
  const auto around = Around(*cell);
  // At an edge, a point is outside if the cell that would come next is nearer. The slack closes a grid's own seam.
  constexpr double kSlack = 1.1;
  for (size_t side = 0; side < around.size(); ++side) {
    if (around[side]) continue;
    if (!around[side ^ 1]) return chord == 0 ? std::optional(std::array{*cell / width_, *cell % width_}) : std::nullopt;
    geo::Direction next{};
    for (size_t k = 0; k < next.size(); ++k) next[k] = (2 * centre[k]) - (*around[side ^ 1])[k];
    if (kSlack * geo::SquaredChord(point, next) < chord) return std::nullopt;
  }
  return std::array{*cell / width_, *cell % width_};
}

}  // namespace beacon
