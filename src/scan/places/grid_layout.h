#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "array/read_context.h"
#include "cf/coordinates.h"
#include "scan/file_schema.h"
#include "scan/places/locators.h"
#include "scan/runtime.h"

namespace beacon {

// A column of the points. Times are microseconds since 1970, and NULL is NaN.
struct PointColumn {
  std::string name;
  bool is_time = false;
  std::function<std::span<const double>()> values;  // Thread-safe.
};

// The column for a coordinate: the one of its name in any letter case, or else one named for its role.
std::optional<size_t> ColumnFor(std::span<const PointColumn> points, std::string_view name, std::optional<Role> role);

// Where a variable's cells are, on all its axes but that of time.
class GridLayout {
 public:
  struct Axis {
    size_t place = 0;  // Among the variable's.
    std::span<const double> points;
    AxisLocator locator;
  };

  // Sets the entries of those axes. False if the point lies outside.
  bool Locate(size_t point, std::span<Neighbours> by_axis) const;

 private:
  friend class GridLayouts;

  std::mutex mutex_;
  bool is_built_ = false;
  std::vector<Axis> axes_;
  std::optional<SurfaceLocator> surface_;
  std::array<size_t, 2> surface_places_{};
  std::span<const double> lons_;
  std::span<const double> lats_;
};

// One for all the files that have equal coordinates. Thread-safe.
class GridLayouts {
 public:
  GridLayouts(std::span<const PointColumn> points, Sampling sampling, Runtime& runtime)
      : points_(points), sampling_(sampling), reservation_(runtime) {}

  const GridLayout& Of(const Table& table, const FileSchema& schema, const Field& variable,
                       std::optional<size_t> time_place, ReadContext& reading);

 private:
  std::span<const PointColumn> points_;
  Sampling sampling_;
  std::mutex mutex_;
  std::map<std::string, GridLayout> by_signature_;
  uint64_t bytes_ = 0;
  Reservation reservation_;
};

}  // namespace beacon
