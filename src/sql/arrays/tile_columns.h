#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "duckdb/common/types/vector_cache.hpp"
#include "scan/numbers.h"
#include "scan/tile.h"
#include "sql/arrays/column_reader.h"
#include "sql/arrays/computed_columns.h"

namespace beacon {

static_assert(kBatchRows == STANDARD_VECTOR_SIZE);

struct SlotSpec {
  duckdb::LogicalType type;
  // For a column that is not in the files.
  const ComputedColumns* computed = nullptr;
  size_t index = 0;
  std::shared_ptr<const ComputedValues> values;
};

// The slots of one tile, a batch of rows at a time. A slot is read only when it is asked for.
class TileColumns {
 public:
  // `specs` and `reading` must outlive this.
  TileColumns(const std::vector<SlotSpec>& specs, ReadContext& reading)
      : specs_(specs), reading_(reading), slots_(specs.size()) {}

  void StartTile(Tile tile);

  // False at the end of the tile.
  bool NextBatch();

  const Tile& tile() const { return tile_; }
  uint64_t first_row() const { return first_row_; }
  size_t size() const { return size_; }
  // These change with each tile and each batch.
  uint64_t tile_serial() const { return tile_serial_; }
  uint64_t batch_serial() const { return batch_serial_; }

  duckdb::Vector& Column(size_t slot);

  // The batch of a numeric slot that fills the tile, as it is stored. Null for any other.
  const Numbers* Stored(size_t slot);

  // Appends what is equal only for tiles on which the slots have equal values. It starts other tiles.
  void AppendSignature(const Tile& tile, const std::vector<size_t>& slots, std::string& out);

  // Null unless the slot has been read for this tile.
  const TileElements* LoadedElements(size_t slot) const {
    return slots_[slot] && slots_[slot]->tile_serial == tile_serial_ ? &slots_[slot]->reader.elements() : nullptr;
  }

 private:
  struct Slot {
    Slot(size_t slot, const SlotSpec& spec);

    ColumnReader reader;
    std::unique_ptr<ComputedReader> computed;  // In place of `reader`, if set.
    duckdb::VectorCache cache;
    duckdb::Vector vector;
    Numbers stored;
    std::unique_ptr<RowMask> present;
    uint64_t tile_serial = 0;
    uint64_t vector_serial = 0;
    uint64_t stored_serial = 0;
  };

  Slot& Loaded(size_t slot);

  const std::vector<SlotSpec>& specs_;
  ReadContext& reading_;
  std::vector<std::unique_ptr<Slot>> slots_;
  Tile tile_;
  uint64_t first_row_ = 0;
  size_t size_ = 0;
  uint64_t tile_serial_ = 0;
  uint64_t batch_serial_ = 0;
};

}  // namespace beacon
