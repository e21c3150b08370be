#pragma once

#include <optional>
#include <vector>

#include "scan/passes.h"
#include "scan/pruning.h"

namespace beacon {

struct ScanSlot {
  // The collection's column. Without one, the caller computes the values, which vary along the axes of some earlier
  // slots.
  std::optional<size_t> column;
  std::vector<size_t> placing_slots;
};

struct ScanRequest {
  std::vector<ScanSlot> slots;
  // With no parts, the tiles hold every row. Otherwise each part gets tiles on just the axes that matter to it, so
  // that count(*) or min(time) costs nothing a cell.
  std::vector<ScanPart> parts;
  std::vector<Predicate> predicates;
  bool prune = true;
};

}  // namespace beacon
