#pragma once

#include "formats/container.h"
#include "storage/glob.h"

// Atlas stores: the folder of version 0.14, and the single file of later versions.
namespace beacon::atlas {

// The request's file is an atlas.json, one of its other spellings, or a data.atlas.
std::unique_ptr<Container> Open(const ContainerRequest& request);

// Tells ExpandPaths which folders are stores.
FolderDatasets StoresIn(const Store& store);

}  // namespace beacon::atlas
