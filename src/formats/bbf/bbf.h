#pragma once

#include "formats/container.h"

// The Beacon Binary Format: many entries, each with an array in each column.
namespace beacon::bbf {

std::unique_ptr<Container> Open(const ContainerRequest& request);

}  // namespace beacon::bbf
