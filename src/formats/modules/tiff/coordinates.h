#pragma once

#include <memory>

#include "array/dataset.h"
#include "formats/modules/tiff/georeference.h"

namespace beacon::tiff {

// Adds x, y, lon and lat to a dataset whose dimensions are y and x.
void AddCoordinates(const std::shared_ptr<const Georeference>& place, Dataset& dataset);

}  // namespace beacon::tiff
