#pragma once

#include <optional>

#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

struct Superblock {
  Addressing addressing;
  uint64_t root = kNoAddress;
  uint64_t extension = kNoAddress;
};

// Empty if this is not an HDF5 file. Throws if the file is shorter than it was written.
std::optional<Superblock> FindSuperblock(MetadataReader& reader);

}  // namespace beacon::hdf5
