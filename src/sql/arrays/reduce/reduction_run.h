#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "scan/reduce/accumulators.h"
#include "sql/arrays/reduce/reduction.h"
#include "sql/arrays/scan_state.h"

namespace beacon {

// The plan of a scan for `reduction`: each argument is a part. `arguments` receives them, over its slots.
ScanPlan PlanOfReduction(duckdb::ClientContext& context, const Reduction& reduction, std::vector<Argument>& arguments);

// One execution of a reduction, shared by its threads.
class ReductionRun : public ScanState {
 public:
  ReductionRun(duckdb::ClientContext& context, const Reduction& reduction, ScanPlan plan,
               std::vector<Argument> arguments);

  // On all threads, for a caller that has none of its own.
  void AddAllTiles(duckdb::ClientContext& context);

  // The summaries in which `groups` are complete. Only after a thread has run out of tiles, and once for each group.
  const std::vector<Summary>& Complete(IndexRange groups) { return accumulators_.Complete(groups); }

  // Writes those of `groups` that have rows: the keys, then the aggregates.
  void WriteGroups(const std::vector<Summary>& summaries, IndexRange groups, duckdb::DataChunk& output) const;

 private:
  friend class ReductionThread;

  const Reduction& reduction_;
  std::vector<Argument> arguments_;
  Accumulators accumulators_;
  std::vector<duckdb::buffer_ptr<duckdb::VectorChildBuffer>> key_values_;
  std::mutex mutex_;
  std::condition_variable tile_is_done_;
  size_t busy_threads_ = 0;
  std::exception_ptr failure_;
};

class ReductionThread : public ScanThread {
 public:
  ReductionThread(duckdb::ClientContext& context, ReductionRun& run, duckdb::ThreadContext* thread = nullptr,
                  duckdb::optional_ptr<const duckdb::PhysicalOperator> op = nullptr);

  // False when no tile is left; by then every other thread has added its last.
  bool AddNextTile();

 private:
  struct Input {
    std::unique_ptr<ConditionTerm> filter;
    std::unique_ptr<NumberTerm> number;
    std::unique_ptr<Formula> text;
    // If only its sum is wanted and it is a product: the two factors.
    std::array<std::unique_ptr<NumberTerm>, 2> factors;
    bool is_only_summed = false;
  };

  bool AddTile();
  void AddBatch(size_t argument);
  void AddWeighted(size_t argument, const Steps& weights, NumberTerm* values, const uint8_t* keep);
  void Add(size_t argument, const Numbers& numbers, const uint8_t* keep, IndexRange rows);
  const uint8_t* SampleTexts(Formula& formula, const uint8_t* wanted);

  ReductionRun& run_;
  size_t copy_;
  Segmenter segmenter_;
  std::vector<Input> inputs_;
  Sample sample_;
  RowMask keep_;
};

}  // namespace beacon
