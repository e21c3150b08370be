#pragma once

#include <memory>

#include "array/dataset.h"
#include "formats/modules/tiff/georeference.h"

namespace beacon::tiff {

// Adds x and y, and lon and lat or the reason why not, to a dataset whose dimensions are y and x.
void AddCoordinates(const std::shared_ptr<const Georeference>& place, Dataset& dataset);

}  // namespace beacon::tiff
