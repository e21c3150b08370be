#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "array/read_selection.h"
#include "array/selection.h"
#include "cf/table.h"

namespace beacon {

// The size of one unit of work: along each axis, up to `units` runs of `unit` indexes that hold a selected one.
struct TileShape {
  Shape unit;
  Shape units;
};

// Tiles that follow the chunks of `fields` and are large enough to be worth scheduling, yet stay in the CPU's cache.
// The shape does not depend on the number of threads, so neither does the order of the rows.
TileShape ChooseTileShape(const Shape& grid, const Selection& selection, std::span<const Field* const> fields);

// Whether a chunk of `field` can be needed by more than one tile.
Sharing SharingOf(const Field& field, const Shape& grid, const TileShape& tiles);

// Cuts a selection into tiles, one at a time: there may be too many to list.
class Tiler {
 public:
  Tiler(Selection selection, TileShape shape);

  std::optional<Selection> Next();

 private:
  // Moves one axis of the tile on to the selected indexes from `start`. False if there are none.
  bool Cut(size_t axis, uint64_t start);

  Selection selection_;
  TileShape shape_;
  Selection tile_;
  bool is_done_ = false;
};

}  // namespace beacon
