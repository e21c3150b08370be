#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "array/dataset.h"
#include "cf/axes.h"

namespace beacon {

// The axes whose product gives a file's rows, as indexes into Axes::axes. The last varies fastest.
using Grid = std::vector<size_t>;

// The grid of a file that is read with no `dimensions`, and is not ragged.
Grid DefaultGrid(const Dataset& dataset, const Axes& axes);

// Whether the same variables with other lengths could have another.
bool SizesChooseGrid(const Dataset& dataset, const Axes& axes);

// Those of `names` that the file has, in the order in which it stores them. Empty if it has none of them.
std::optional<Grid> NamedGrid(const Axes& axes, const std::vector<std::string>& names);

// Each set of axes that some variable lies on, once.
std::vector<Grid> AllGrids(const Axes& axes);

bool IsOnGrid(const Placement& placement, const Grid& grid);

}  // namespace beacon
