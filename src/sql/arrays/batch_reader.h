#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scan/scan.h"
#include "sql/arrays/scan_plan.h"
#include "sql/arrays/terms/formula.h"
#include "sql/arrays/terms/term.h"
#include "sql/arrays/tile_columns.h"

namespace beacon {

// One thread's view of a scan: tile after tile, each in batches, with the rows that pass the filters.
// A column is read only when a filter or the caller asks for it, so a tile in which no row passes costs little.
class BatchReader final : private PredicateEvaluator {
 public:
  BatchReader(duckdb::ClientContext& client, const ScanPlan& plan, Scan& scan, Runtime& runtime);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader() override = default;

  // False at the end of the scan or, with `only_own`, of the tiles that no other thread can take.
  bool NextTile(bool only_own = false);

  // Moves to the tile's next batch in which a row passes. False at the end of the tile.
  bool NextBatch();

  // One file, pruned, for a caller that cuts its own tiles. Null if no row can pass.
  std::shared_ptr<const FileScan> OpenFile(size_t number) { return scan_.OpenFile(number, *this); }

  // The whole batch, and the mask of its rows that pass.
  TileColumns& rows() { return rows_; }
  const uint8_t* passed() const { return passed_; }

  const TermContext& terms() const { return terms_; }

  // Adds what this thread has read to the scan's counts. False if that is nothing.
  bool ReportCounts() {
    const ReadCounts counts = std::exchange(reading_.counts, {});
    const bool has_read = counts.bytes != 0 || counts.chunks != 0;
    if (has_read) scan_.AddCounts(counts);
    return has_read;
  }

 private:
  // One predicate, in the forms that have been needed.
  struct Test {
    duckdb::unique_ptr<duckdb::Expression> condition;
    std::unique_ptr<Formula> on_axes;
    std::unique_ptr<ConditionTerm> on_rows;
  };

  bool Evaluate(size_t predicate, const Tile& tile, std::span<uint8_t> keep) override;
  void TryReading(const Tile& tile, std::span<const size_t> slots) override;
  void AppendSignature(const Tile& tile, const std::vector<size_t>& slots, std::string& out) override {
    axes_.AppendSignature(tile, slots, out);
  }
  ReadContext& reading() override { return reading_; }
  void RecordChunkRanges();
  Test& TestOf(size_t predicate, bool refresh);

  const ScanPlan& plan_;
  Scan& scan_;
  Scan::Run run_;
  Runtime& runtime_;
  Reservation reservation_;
  ReadContext reading_;
  TileColumns rows_;
  TileColumns axes_;
  TermContext terms_;
  std::vector<Test> tests_;
  std::vector<TileElements> masks_;
  RowMask one_mask_;
  RowMask all_masks_;
  const uint8_t* passed_ = nullptr;
};

}  // namespace beacon
