#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/parallel.h"
#include "export/axis.h"
#include "export/spool.h"

// Where each spooled row goes. The output is written a slab at a time: consecutive cells that form a box.
namespace beacon {

class Slabs {
 public:
  Slabs(Shape shape, uint64_t most_cells);

  const Shape& chunk_shape() const { return chunk_shape_; }
  uint64_t count() const { return count_; }
  Box BoxOf(uint64_t slab) const;

  // By the cells' numbers in C order.
  uint64_t SlabOf(uint64_t cell) const;
  IndexRange CellsOf(uint64_t slab) const;

 private:
  Shape shape_;
  Shape chunk_shape_;
  uint64_t slab_cells_ = 1;
  uint64_t line_cells_ = 1;  // Of the axis that is cut and those after it.
  uint64_t slabs_a_line_ = 1;
  uint64_t count_ = 0;
};

// Consecutive rows of one batch that lie in one slab.
struct SlabPiece {
  size_t batch = 0;
  IndexRange rows;
  uint64_t first_offset = 0;           // In the slab, if the rows fill consecutive cells.
  std::optional<Spool::Part> offsets;  // Otherwise one uint32_t for each row of the batch.
};

using PiecesBySlab = std::vector<std::vector<SlabPiece>>;

// One row a cell, in order.
PiecesBySlab PlaceInOrder(std::span<const Spool::Batch> batches, const Slabs& slabs);

struct GridAxis {
  size_t column = 0;
  std::unique_ptr<ExportAxis> values;
};

// By the values of the dimension columns. A batch whose rows go back and forth between slabs is spooled again, sorted,
// so that every row is read only once more.
PiecesBySlab PlaceOnGrid(std::span<Spool::Batch> batches, std::span<const ExportColumn> columns,
                         std::span<const GridAxis> axes, const Slabs& slabs, Spool& spool, const ParallelFor& parallel);

}  // namespace beacon
