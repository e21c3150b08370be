#pragma once

#include <string_view>

#include "array/dataset.h"
#include "common/module.h"
#include "storage/store.h"

// What each reader in formats/modules defines.
extern "C" [[gnu::visibility("default")]] void BeaconOpenDataset(const beacon::Store& store,
                                                                 const beacon::FileInfo& info, beacon::Dataset& out);

namespace beacon {

inline Dataset OpenWithModule(std::string_view name, const Store& store, const FileInfo& info) {
  Dataset dataset;
  ModuleFunction<decltype(BeaconOpenDataset)>(name, "BeaconOpenDataset")(store, info, dataset);
  return dataset;
}

}  // namespace beacon
