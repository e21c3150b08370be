#pragma once

#include <string_view>

#include "array/dataset.h"
#include "storage/store.h"

// A reader that is built on large libraries is a module, formats/modules/NAME, loaded when a query first needs it.
// Linking those libraries would lengthen the start of every command by more than most queries take.
namespace beacon {

Dataset OpenWithModule(std::string_view name, const Store& store, const FileInfo& info);

}  // namespace beacon

// What each module defines.
extern "C" [[gnu::visibility("default")]] void BeaconOpenDataset(const beacon::Store& store,
                                                                 const beacon::FileInfo& info, beacon::Dataset& out);
