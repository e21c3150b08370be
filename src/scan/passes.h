#pragma once

#include <span>
#include <vector>

#include "scan/pruning.h"
#include "scan/tile.h"

namespace beacon {

// What one argument of a reduction needs of a file.
struct ScanPart {
  std::vector<size_t> slots;
  std::vector<size_t> placing_slots;  // Not read, but positions along their axes must be told apart.
};

// One pass for all the parts that vary along the same axes of a pruned file; with no parts, one over all its rows.
std::vector<Pass> PlanPasses(const FileScan& file, std::span<const ScanPart> parts,
                             std::span<const Predicate> predicates);

}  // namespace beacon
