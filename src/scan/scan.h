#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "array/block_cache.h"
#include "scan/collection.h"
#include "scan/range_pruning.h"
#include "scan/request.h"
#include "scan/tile.h"
#include "scan/tiler.h"

namespace beacon {

class ReadAhead;

struct ScanCounts {
  uint64_t files_read = 0;
  uint64_t files_skipped = 0;
  uint64_t chunks_read = 0;
  uint64_t chunks_skipped = 0;  // Of the columns that the scan reads, in the files that it has reached.
  uint64_t bytes_read = 0;
  uint64_t bytes_skipped = 0;
};

// Hands out the tiles of a collection to any number of threads, always in the same order. Threads open and prune
// files as they need them, several at once; so one huge file and many tiny ones both keep every thread busy.
class Scan {
  // A file that a thread has started on.
  struct Pending {
    bool is_ready = false;
    std::exception_ptr failure;
    std::shared_ptr<const FileScan> file;
    std::vector<Tiler> tilers;  // One for each pass.
    size_t pass = 0;
    std::vector<LiveChunks> live_chunks;
    double rows = 0;
    double rows_per_selected = 0;
    bool has_started = false;
  };

 public:
  // Small members of a container that one thread has taken, since passing each between threads would cost more than
  // reading it. Their tiles share one number.
  struct Run {
    size_t next = 0;
    size_t end = 0;
    uint64_t number = 0;
    Pending current;
  };

  // Throws if a column cannot be read. `runtime` must outlive the scan.
  Scan(std::shared_ptr<const Collection> collection, ScanRequest request, RangeTest range_test, Runtime& runtime);

  // Empty at the end. Tile numbers never fall from call to call. Each thread has its own `run`.
  std::optional<Tile> Next(PredicateEvaluator& evaluator, Run& run);
  // Empty once the run is used up.
  std::optional<Tile> NextOfRun(PredicateEvaluator& evaluator, Run& run);

  // One file, pruned. Null if no row can pass.
  std::shared_ptr<FileScan> OpenFile(size_t number, PredicateEvaluator& evaluator);

  void AddCounts(ReadCounts counts);

  ScanCounts counts() const;
  double progress() const { return rows_done_ / std::max(collection_->rows(), 1.0); }
  BlockCache& cache() { return cache_; }
  const Collection& collection() const { return *collection_; }
  const ScanRequest& request() const { return request_; }

 private:
  // With a `run`, it may fill that and give no tile.
  std::optional<Tile> Cut(PredicateEvaluator& evaluator, Run* run);
  size_t EndOfRun(size_t first) const;
  void Prepare(size_t number, PredicateEvaluator& evaluator, Pending& pending);
  void PlanTiles(const std::shared_ptr<FileScan>& file, Pending& pending) const;
  std::optional<Tile> TakeTile(Pending& pending, uint64_t number);

  std::shared_ptr<const Collection> collection_;
  ScanRequest request_;
  Runtime& runtime_;
  RangePruning ranges_;
  MaskCache masks_;
  BlockCache cache_;
  Reservation cache_reservation_;
  std::shared_ptr<ReadAhead> read_ahead_;  // Null for local files.

  std::mutex mutex_;
  std::condition_variable file_is_ready_;
  std::deque<Pending> pending_;
  size_t next_file_ = 0;
  uint64_t next_tile_ = 0;

  std::atomic<double> rows_done_ = 0;
  std::atomic<uint64_t> files_read_ = 0;
  std::atomic<uint64_t> chunks_met_ = 0;
  std::atomic<uint64_t> chunks_read_ = 0;
  std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace beacon
