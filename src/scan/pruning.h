#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <deque>
#include <mutex>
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

  // Appends what is equal only for tiles on which the slots have equal values.
  virtual void AppendSignature(const Tile& tile, const std::vector<size_t>& slots, std::string& out) = 0;

  virtual ReadContext& reading() = 0;
};

// What the predicates on several axes make of some coordinates.
struct PlaneMask {
  std::shared_ptr<const Array> keep;  // Null if none could be applied.
  Selection indexes;                  // On each of the axes, those that some cell keeps.
  std::vector<size_t> left_over;
};

// The last few, since the files of an archive tend to have equal coordinates. Thread-safe.
class MaskCache {
 public:
  std::shared_ptr<const PlaneMask> Find(const std::string& signature);
  void Add(std::string signature, std::shared_ptr<const PlaneMask> mask);

 private:
  std::mutex mutex_;
  std::deque<std::pair<std::string, std::shared_ptr<const PlaneMask>>> recent_;
};

// Narrows file.selection by each predicate that can be evaluated on much less than the
// grid. Sets file.masks, and lists in file.row_predicates those that remain. False if no row can pass.
// `masks` is null if there is no other file.
bool Prune(const std::shared_ptr<FileScan>& file, std::span<const Predicate> predicates, PredicateEvaluator& evaluator,
           MaskCache* masks);

}  // namespace beacon
