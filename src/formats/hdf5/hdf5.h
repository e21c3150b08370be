#pragma once

#include <optional>

#include "array/dataset.h"
#include "formats/metadata_reader.h"

// The HDF5 container, and netCDF-4 within it.
namespace beacon::hdf5 {

// Empty if the file has no HDF5 signature. Reads no chunk index and no values of a variable.
std::optional<Dataset> Open(MetadataReader& reader);

}  // namespace beacon::hdf5
