#pragma once

#include <optional>

#include "array/dataset.h"
#include "formats/metadata_reader.h"

// The HDF5 container, and netCDF-4 within it.
namespace beacon::hdf5 {

// Empty if the file has no HDF5 signature. Reads no chunk index and no values of a variable.
// `store` gives the files of datasets with external storage.
std::optional<Dataset> Open(MetadataReader& reader, const Store& store);

// Throws if an HDF5 file has a link that dangles, loops or leaves it, or a dataset that names other files.
void RequireSelfContained(MetadataReader& reader);

}  // namespace beacon::hdf5
