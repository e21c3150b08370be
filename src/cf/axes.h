#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "array/dataset.h"

namespace beacon {

struct AxisInfo {
  std::string name;
  uint64_t size = 0;
  bool has_coordinate = false;
};

// Where one variable lies.
struct Placement {
  // Indexes into Axes::axes, in stored order. Without the last axis of a char array that holds strings.
  std::vector<size_t> axes;
  bool holds_strings = false;
  bool repeats_axis = false;
  std::optional<size_t> bounds_of;  // The variable whose cell bounds this one holds.
  std::string notice;
};

// A dataset's axes, all with names, and each variable's place on them.
struct Axes {
  std::vector<AxisInfo> axes;
  std::vector<Placement> placements;  // One for each variable.
  // The largest array, if it is one whose axes had to be given names.
  std::optional<size_t> largest_unnamed;

  std::optional<size_t> Find(std::string_view name) const;
  std::vector<std::string> Names(const std::vector<size_t>& indexes) const;
  Shape Sizes(const std::vector<size_t>& indexes) const;
};

Axes FindAxes(const Dataset& dataset);

// The path that a name in an attribute of `variable` may stand for, nearest group first (CF section 2.7).
std::vector<std::string> PathsInScope(const Variable& variable, std::string_view name);

}  // namespace beacon
