#pragma once

#include <memory>
#include <string>
#include <vector>

#include "duckdb/common/types/vector.hpp"
#include "duckdb/main/client_context.hpp"
#include "scan/tile.h"

// Columns that the optimizer adds to a scan, whose values follow from a row's position.
namespace beacon {

// One such column, for one thread.
class ComputedReader {
 public:
  virtual ~ComputedReader() = default;

  virtual void StartTile(const Tile& tile) = 0;
  // `out` is a flat vector, valid until the next call.
  virtual void Read(uint64_t first_row, size_t count, duckdb::Vector& out) = 0;
};

// What one execution has prepared.
class ComputedValues {
 public:
  virtual ~ComputedValues() = default;

  virtual std::unique_ptr<ComputedReader> NewReader(size_t column) const = 0;
};

class ComputedColumns {
 public:
  virtual ~ComputedColumns() = default;

  virtual std::shared_ptr<const ComputedValues> Compute(duckdb::ClientContext& context) const = 0;

  std::string description;
  duckdb::vector<duckdb::LogicalType> types;
  std::vector<size_t> placing_columns;  // The values vary along the axes of these columns of the collection.
};

}  // namespace beacon
