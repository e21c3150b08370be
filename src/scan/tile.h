#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "array/read_selection.h"
#include "array/selection.h"
#include "cf/table.h"
#include "scan/broadcast.h"
#include "scan/index/chunk_ranges.h"

namespace beacon {

// Which cells of a few axes pass the predicates that depend on those axes alone.
struct CellMask {
  std::vector<size_t> axes;  // Ascending.
  std::shared_ptr<const Array> keep;
};

// One walk over a file's cells.
struct Pass {
  std::vector<size_t> parts;
  std::vector<size_t> slots;
  Selection selection;
  uint64_t repeat = 1;  // How many rows each cell stands for: those along the axes on which nothing here depends.
};

// One file, as one scan reads it.
struct FileScan {
  FileScan(size_t number, std::string path, std::shared_ptr<const Table> table);
  FileScan(const FileScan&) = delete;
  FileScan& operator=(const FileScan&) = delete;
  ~FileScan();

  // The axes along which the values of these slots can change, in ascending order.
  std::vector<size_t> AxesOf(const std::vector<size_t>& slots) const;

  // Whether the slot is a dimension's coordinate or index, or what a ragged file has for each station.
  bool IsCoordinate(size_t slot) const {
    return fields[slot].ragged.is_of_stations ||
           (fields[slot].axes.size() == 1 && table->axes().Find(fields[slot].name));
  }

  size_t number;
  std::string path;
  std::shared_ptr<const Table> table;
  std::deque<Attribute> path_values;

  // One of each for each column that the scan reads: its "slot".
  std::vector<Field> fields;
  std::vector<Sharing> sharing;
  std::vector<size_t> cached_slots;  // Those whose chunks were decoded before the first tile.

  // A row is wanted if it is in the selection, passes the masks, and then passes these predicates.
  Selection selection;
  std::vector<CellMask> masks;
  std::vector<size_t> row_predicates;

  std::vector<Pass> passes;
  std::map<size_t, std::shared_ptr<ChunkRangeRecorder>> recorders;  // By slot.
};

// A unit of work: some cells of one file's grid. Its rows are those cells in C order.
struct Tile {
  Tile() = default;
  Tile(std::shared_ptr<const FileScan> file, Selection selection);

  // The tile with only index 0 on every other axis.
  Tile OnAxes(const std::vector<size_t>& axes) const;

  std::shared_ptr<const FileScan> file;
  Selection selection;
  Shape shape;
  uint64_t rows = 0;
  const Pass* pass = nullptr;
  uint64_t number = 0;  // Rises through the whole scan, in the order of the rows.
};

// The stored elements of one array over one tile, in the grid's order of axes. Its buffers serve tile after tile.
class TileElements {
 public:
  // Both return false if the elements are those of the last call. Errors name the file and the column.
  bool Load(const Tile& tile, size_t slot, ReadContext& context);
  bool Load(const Tile& tile, const CellMask& mask, ReadContext& context);

  const uint8_t* data() const { return data_; }
  const Broadcast& broadcast() const { return broadcast_; }

 private:
  bool Read(const Tile& tile, const std::shared_ptr<const Array>& array, const std::vector<size_t>& axes,
            Sharing sharing, ReadContext& context);
  void PutInGridOrder(const std::vector<size_t>& axes, size_t element_size);

  std::weak_ptr<const Array> array_;
  Selection selection_;
  Block block_;
  Buffer transposed_;
  const uint8_t* data_ = nullptr;
  Broadcast broadcast_;
};

// How much memory reading all the fields of `tile` takes.
uint64_t TileBytes(const Tile& tile);

}  // namespace beacon
