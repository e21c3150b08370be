#pragma once

#include <string>
#include <vector>

#include "array/array.h"
#include "array/dataset.h"

namespace beacon::zarr {

// An array's own account of its axes.
struct NamedAxes {
  std::string path;
  Shape shape;
  std::vector<std::string> names;  // "" for an unnamed axis.
};

// Zarr has names but no dimensions. A name that has one length everywhere is one dimension. Any other gets the path of
// its group in front, or that of its array if the group too has several lengths. Changes `arrays` to the new names.
std::vector<Dimension> DefineDimensions(std::vector<NamedAxes>& arrays);

}  // namespace beacon::zarr
