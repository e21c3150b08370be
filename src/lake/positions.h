#pragma once

#include <memory>
#include <roaring/roaring64map.hh>

#include "storage/store.h"

namespace beacon::lake {

// Deleted rows, by their numbers in a data file.
using Positions = roaring::Roaring64Map;

// A deletion vector of either format: a magic number, then a 64-bit Roaring bitmap.
Positions DecodeDeletionVector(Bytes body);

// One that lies at `offset`, between its length and its CRC-32.
Positions ReadDeletionVector(const Store& store, const std::string& path, uint64_t offset);

}  // namespace beacon::lake
