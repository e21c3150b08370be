#pragma once

#include "array/array_writer.h"
#include "common/module.h"

extern "C" [[gnu::visibility("default")]] void BeaconCreateNetcdf(const std::string& local_path,
                                                                  const beacon::NewDataset& dataset,
                                                                  std::unique_ptr<beacon::ArrayWriter>& out);

namespace beacon {

// netCDF-4, written by netCDF-c.
inline std::unique_ptr<ArrayWriter> MakeNetcdfWriter(const std::string& local_path, const NewDataset& dataset) {
  std::unique_ptr<ArrayWriter> writer;
  ModuleFunction<decltype(BeaconCreateNetcdf)>("netcdf_c", "BeaconCreateNetcdf")(local_path, dataset, writer);
  return writer;
}

}  // namespace beacon
