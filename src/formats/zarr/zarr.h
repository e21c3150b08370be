#pragma once

#include "array/dataset.h"
#include "storage/glob.h"
#include "storage/store.h"

// Zarr versions 2 and 3, with a file for each chunk or shard.
namespace beacon::zarr {

// `entry` is a zarr.json, .zmetadata, .zgroup or .zarray. The dataset must not outlive `store`.
Dataset Open(const Store& store, const FileInfo& entry);

// Tells ExpandPaths which folders are Zarr stores.
FolderDatasets StoresIn(const Store& store);

}  // namespace beacon::zarr
