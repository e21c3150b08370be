#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "scan/tile.h"

namespace beacon {

// One conjunct of a query's filter.
struct Predicate {
  std::vector<size_t> slots;  // The columns that it reads.
  // Something else applies it too, so it is only for pruning: it need not be tested on rows.
  bool is_hint = false;
};

// One thread's way to evaluate the scan's predicates, which only the SQL engine understands.
class PredicateEvaluator {
 public:
  virtual ~PredicateEvaluator() = default;

  // Sets keep[row] to 1 or 0 for each row of the tile. False if the predicate raised an error on some row.
  virtual bool Evaluate(size_t predicate, const Tile& tile, std::span<uint8_t> keep) = 0;

  // Decodes the slots of the tile, only to throw if that fails.
  virtual void TryReading(const Tile& tile, std::span<const size_t> slots) = 0;

  virtual ReadContext& reading() = 0;
};

// Narrows file.selection by each predicate that can be evaluated on much less than the
// grid. Sets file.masks, and lists in file.row_predicates those that remain. False if no row can pass.
bool Prune(const std::shared_ptr<FileScan>& file, std::span<const Predicate> predicates, PredicateEvaluator& evaluator);

}  // namespace beacon
