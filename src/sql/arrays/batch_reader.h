#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "scan/scan.h"
#include "sql/arrays/column_reader.h"
#include "sql/arrays/scan_plan.h"

namespace beacon {

// One thread's view of a scan: tile after tile, each in batches of rows that fit a DuckDB vector.
// A column is read only when a filter or the caller asks for it, so a tile in which no row passes costs little.
class BatchReader final : private PredicateEvaluator {
 public:
  BatchReader(duckdb::ClientContext& context, const ScanPlan& plan, Scan& scan, Runtime& runtime);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader() override = default;

  // False at the end of the scan.
  bool NextTile();

  // Moves to the tile's next batch in which a row passes. False at the end of the tile.
  bool NextBatch();

  const Tile& tile() const { return tile_; }
  size_t passed_count() const { return passed_count_; }
  // The rows of the batch that pass, or null if all do.
  duckdb::SelectionVector* passed() { return passed_count_ == batch_.size() ? nullptr : &passed_; }

  // A column of the whole batch, whichever rows pass.
  duckdb::Vector& Column(size_t slot);

  // Adds what this thread has read to the scan's counts.
  void ReportCounts() { scan_.AddCounts(reading_.counts); }

 private:
  struct Test {
    duckdb::unique_ptr<duckdb::Expression> condition;
    duckdb::unique_ptr<duckdb::ExpressionExecutor> executor;
  };

  bool Evaluate(size_t predicate, const Tile& tile, std::span<uint8_t> keep) override;
  void StartTile(Tile tile);
  bool StartBatch();
  void ApplyMask(const TileElements& mask);
  void ApplyPredicate(size_t predicate);

  duckdb::ClientContext& context_;
  const ScanPlan& plan_;
  Scan& scan_;
  Runtime& runtime_;
  Reservation reservation_;
  ReadContext reading_;
  std::vector<ColumnReader> columns_;
  std::vector<Test> tests_;
  std::vector<TileElements> masks_;

  Tile tile_;
  uint64_t first_row_ = 0;
  uint64_t next_row_ = 0;
  duckdb::DataChunk batch_;
  std::vector<uint8_t> is_filled_;
  duckdb::SelectionVector passed_{STANDARD_VECTOR_SIZE};
  duckdb::SelectionVector spare_{STANDARD_VECTOR_SIZE};
  size_t passed_count_ = 0;
};

}  // namespace beacon
