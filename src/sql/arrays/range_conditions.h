#pragma once

#include <cstdint>
#include <span>

#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression.hpp"
#include "scan/range_pruning.h"

namespace beacon {

// Clears keep[i] only if `condition`, over a scan's slots, is true for no row whose values lie in the i-th ranges.
// For at most one batch.
void TestRanges(duckdb::ClientContext& context, const duckdb::Expression& condition, const RangesBySlot& ranges,
                std::span<uint8_t> keep);

}  // namespace beacon
