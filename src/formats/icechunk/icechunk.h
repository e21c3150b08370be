#pragma once

#include "formats/container.h"

// Icechunk repositories: Zarr version 3 with a history.
namespace beacon::icechunk {

// One snapshot, as a container of one dataset. The request's file is the repository's folder.
std::unique_ptr<Container> Open(const ContainerRequest& request);

}  // namespace beacon::icechunk
