#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/common/types/vector.hpp"
#include "scan/tile.h"

namespace beacon {

// Makes DuckDB vectors of one slot of a scan: flat where it fills the tile, else dictionary or constant.
// A vector that it fills is valid until the next call.
class ColumnReader {
 public:
  ColumnReader(size_t slot, duckdb::LogicalType type) : slot_(slot), type_(std::move(type)) {}

  // Reads the slot's elements for a tile; call it before Read.
  void Load(const Tile& tile, ReadContext& context);

  // `out` is a flat vector with room for `count` rows.
  void Read(const Tile& tile, uint64_t first_row, size_t count, duckdb::Vector& out);

  const TileElements& elements() const { return elements_; }

 private:
  void Decode(const Tile& tile, uint64_t first, size_t count, duckdb::Vector& out);

  size_t slot_;
  duckdb::LogicalType type_;
  TileElements elements_;
  TileElements rows_present_;
  std::optional<size_t> constant_file_;
  duckdb::unique_ptr<duckdb::Vector> constant_;
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> dictionary_;
  duckdb::SelectionVector indexes_;
  Buffer validity_;
};

}  // namespace beacon
