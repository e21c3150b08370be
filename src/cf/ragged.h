#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "array/dataset.h"

namespace beacon {

struct MovedVariable {
  // One byte for each observation, if the variable has no value at some of them.
  std::shared_ptr<const Array> rows_present;
  bool is_of_stations = false;  // It repeats each station's value for all its observations.
};

struct RaggedLayout {
  std::string observations;               // The axis.
  std::map<size_t, MovedVariable> moved;  // By variable.
};

// If the dataset holds ragged arrays (CF section 9.3), moves the variables of its stations and profiles onto the axis
// of its observations. The counts are read now; indexes and values only when they are needed.
//
// Where each variable has a sample axis of its own, as in the World Ocean Database, an axis joins the longest if
// each station has as many samples on it as on that one, or none.
std::optional<RaggedLayout> FlattenRagged(Dataset& dataset);

}  // namespace beacon
