#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "array/block_cache.h"
#include "scan/collection.h"
#include "scan/index/chunk_ranges.h"
#include "scan/request.h"

namespace beacon {

// For each slot of a predicate, as many ranges as there are files or chunks to decide on.
using RangesBySlot = std::map<size_t, std::span<const ValueRange>>;

// Clears keep[i] only if the predicate holds for no row within the i-th ranges. At most one batch. Thread-safe.
using RangeTest = std::function<void(size_t predicate, const RangesBySlot& ranges, std::span<uint8_t> keep)>;

// Skips files and chunks by their paths and by what the index knows of their values, without reading them; and adds
// to the index the ranges of the filtered columns that the scan does read. Thread-safe.
class RangePruning {
 public:
  // Decides on every file, in parallel. `request` and `runtime` must outlive this.
  RangePruning(std::shared_ptr<const Collection> collection, const ScanRequest& request, RangeTest test,
               Runtime& runtime);

  bool MayMatch(size_t file) const { return may_match_[file] != 0; }

  // Before the file is pruned: the columns that are smaller than its grid.
  void LearnCoordinates(const FileScan& file, ReadContext& reading) const;

  // After it: the others, now if they are small, or else as the tiles are read.
  void LearnData(FileScan& file, ReadContext& reading) const;

  // Narrows the file's selection. Tiles that touch no live chunk of one of the results can be skipped.
  std::vector<LiveChunks> PruneChunks(FileScan& file) const;

 private:
  const Column& ColumnOf(size_t slot) const { return collection_->columns()[request_.slots[slot].column.value()]; }
  void DecideOnFiles(size_t first, size_t count);
  std::vector<ValueRange> FileRanges(size_t slot, size_t first, size_t count) const;
  bool IsWorthLearning(const FileScan& file, size_t slot) const;
  void Learn(const FileScan& file, size_t slot, ReadContext& reading) const;

  std::shared_ptr<const Collection> collection_;
  const ScanRequest& request_;
  RangeTest test_;
  Runtime& runtime_;
  std::vector<size_t> predicates_;
  std::map<size_t, const std::vector<std::string_view>*> records_;  // By slot; null for a column of the path.
  std::vector<uint8_t> may_match_;
};

}  // namespace beacon
