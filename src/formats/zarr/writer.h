#pragma once

#include "array/array_writer.h"

namespace beacon::zarr {

// A version 3 group with consolidated metadata, in the conventions of xarray.
std::unique_ptr<ArrayWriter> MakeWriter(const std::string& local_path, const NewDataset& dataset);

}  // namespace beacon::zarr
