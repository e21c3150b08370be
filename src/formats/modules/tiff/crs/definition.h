#pragma once

#include "formats/modules/tiff/crs/crs.h"

namespace beacon::tiff {

// The CRS that the keys describe, in a form that PROJ reads.
CrsName DefineCrs(GeoKeys keys);

}  // namespace beacon::tiff
