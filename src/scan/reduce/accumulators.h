#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "scan/reduce/summary.h"
#include "scan/runtime.h"

namespace beacon {

// The summaries of one reduction, for all its threads. While they are small each thread has a copy; large ones are
// shared, and locked a stripe of groups at a time, so memory does not grow with the threads.
class Accumulators {
 public:
  Accumulators(std::span<const SummarySpec> specs, uint64_t groups, Runtime& runtime);

  // The copy for one more thread.
  size_t TakeCopy() { return next_copy_++ % copies_.size(); }

  // Segments must not span a multiple of this many groups.
  uint64_t stripe() const { return uint64_t{1} << stripe_bits_; }

  void Add(size_t copy, size_t summary, Sample& sample, std::span<const Segment> segments);

  // Once all is added, and once for each group: the summaries in which these groups are complete.
  const std::vector<Summary>& Complete(IndexRange groups);

 private:
  struct Copy {
    std::vector<Summary> summaries;
    std::vector<std::mutex> locks;
  };

  Reservation reservation_;
  std::vector<Copy> copies_;
  unsigned stripe_bits_ = 0;
  std::atomic<size_t> next_copy_ = 0;
};

}  // namespace beacon
