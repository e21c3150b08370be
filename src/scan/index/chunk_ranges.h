#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "array/selection.h"
#include "scan/index/value_range.h"

namespace beacon {

// The chunks of one field in which a predicate may hold.
class LiveChunks {
 public:
  // `is_live` has a flag for each chunk, in C order. `field` must outlive this.
  LiveChunks(const Field& field, std::vector<uint8_t> is_live);

  // Drops from a selection of the grid the indexes that only dead chunks have.
  void Narrow(Selection& selection) const;

  // Whether a live chunk lies within the bounds of a tile.
  bool Touches(const Selection& tile) const;

 private:
  const Field* field_;
  Shape counts_;
  std::vector<uint8_t> is_live_;
};

// Learns the ranges of a field's chunks from the tiles that a scan reads anyway. Thread-safe.
class ChunkRangeRecorder {
 public:
  // `field` fills the grid and has RangedChunks, and must outlive this.
  // At its end it hands `keep` the record, if it has learnt anything.
  ChunkRangeRecorder(const Field& field, ColumnRanges known, std::function<void(const std::string&)> keep);
  ChunkRangeRecorder(const ChunkRangeRecorder&) = delete;
  ChunkRangeRecorder& operator=(const ChunkRangeRecorder&) = delete;
  ~ChunkRangeRecorder();

  // `elements` are those of the tile, in the grid's order. Only the chunks that lie wholly within it count.
  void Add(const Selection& tile, const uint8_t* elements);

 private:
  const Field& field_;
  Shape counts_;
  std::mutex mutex_;
  ColumnRanges ranges_;
  std::function<void(const std::string&)> keep_;
  bool has_learnt_ = false;
};

}  // namespace beacon
