#pragma once

#include "array/dataset.h"
#include "formats/metadata_reader.h"

// Classic netCDF: CDF-1, CDF-2 (64-bit offsets) and CDF-5 (64-bit data).
namespace beacon::netcdf3 {

// For a file that starts with "CDF". Throws if the file is shorter than its header says.
Dataset Open(MetadataReader& reader);

}  // namespace beacon::netcdf3
