#pragma once

#include "cf/table.h"

// The sizes of cells: from their bounds, or without those, from the spacing. Each throws if a file has neither.
namespace beacon {

// In square metres.
Field CellAreas(const Table& table, size_t longitude, size_t latitude);

// In seconds.
Field CellDurations(const Table& table, size_t time);

}  // namespace beacon
