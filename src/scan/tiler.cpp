#include "scan/tiler.h"

#include <algorithm>
#include <numeric>

#include "common/checked.h"

namespace beacon {
namespace {

constexpr uint64_t kTileBytes = 512 << 10;
constexpr uint64_t kMinTileCells = 8 << 10;
constexpr uint64_t kMaxTileCells = 256 << 10;
// The most that a tile may grow to so that unlike chunks of several variables all fit inside it.
constexpr uint64_t kMaxAlignedBytes = 32 << 20;

uint64_t CellsOf(const Field& field, const Shape& grid) {
  uint64_t cells = 1;
  for (const size_t axis : field.axes) cells *= grid[axis];
  return cells;
}

// The field's chunk shape on the grid, 1 along the axes that it lacks.
Shape ChunkOnGrid(const Field& field, const Shape& grid) {
  Shape chunk(grid.size(), 1);
  if (!field.array->is_chunked()) return chunk;
  for (size_t i = 0; i < field.axes.size(); ++i) {
    chunk[field.axes[i]] = std::min(field.array->chunk_shape()[i], grid[field.axes[i]]);
  }
  return chunk;
}

Shape ChooseUnit(const Shape& grid, const std::vector<const Field*>& leading, uint64_t cell_bytes) {
  Shape aligned(grid.size(), 1);
  Shape largest = aligned;
  for (const Field* field : leading) {
    const Shape chunk = ChunkOnGrid(*field, grid);
    if (CellCount(chunk) > CellCount(largest)) largest = chunk;
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      const uint64_t factor = chunk[axis] / std::gcd(aligned[axis], chunk[axis]);
      aligned[axis] = factor > grid[axis] / aligned[axis] ? grid[axis] : aligned[axis] * factor;
    }
  }
  // Alignment may not cost the parallelism either: the cache decodes shared chunks once, too.
  const uint64_t room = std::min(kMaxAlignedBytes / cell_bytes, std::max(kMaxTileCells, CellCount(grid) / 16));
  return CellCount(aligned) <= room ? aligned : largest;
}

uint64_t UnitsTouched(const IndexSet& indexes, uint64_t unit) {
  uint64_t count = 0;
  uint64_t next_unit = 0;
  for (const IndexRange range : indexes.ranges()) {
    const uint64_t end_unit = CeilDivide(range.end, unit);
    count += end_unit - std::max(next_unit, range.begin / unit);
    next_unit = end_unit;
  }
  return count;
}

}  // namespace

TileShape ChooseTileShape(const Shape& grid, const Selection& selection, std::span<const Field* const> fields) {
  // Coordinates are small and come from the cache; the tiles follow the variables that fill the grid, or the largest.
  uint64_t most_cells = 0;
  for (const Field* field : fields) {
    if (field->array) most_cells = std::max(most_cells, CellsOf(*field, grid));
  }
  std::vector<const Field*> leading;
  uint64_t cell_bytes = 0;
  for (const Field* field : fields) {
    if (!field->array || CellsOf(*field, grid) != most_cells) continue;
    if (most_cells == CellCount(grid) || most_cells > kMaxTileCells) leading.push_back(field);
    cell_bytes = CheckedAdd(cell_bytes, field->encoding.element_size);
  }
  cell_bytes = std::max<uint64_t>(cell_bytes, 1);

  TileShape shape{ChooseUnit(grid, leading, cell_bytes), Shape(grid.size(), 1)};
  const uint64_t fewest = std::clamp<uint64_t>(kMaxAlignedBytes / cell_bytes, 1, kMinTileCells);
  const uint64_t target = std::clamp(kTileBytes / cell_bytes, fewest, kMaxTileCells);
  uint64_t cells = CellCount(shape.unit);
  for (size_t axis = grid.size(); axis-- > 0;) {
    const uint64_t touched = UnitsTouched(selection[axis], shape.unit[axis]);
    shape.units[axis] = std::clamp<uint64_t>(target / cells, 1, std::max<uint64_t>(touched, 1));
    cells *= shape.units[axis];
  }
  return shape;
}

Sharing SharingOf(const Field& field, const Shape& grid, const TileShape& tiles) {
  if (!field.array) return Sharing::kExclusive;
  const Shape chunk = ChunkOnGrid(field, grid);
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const bool is_one_tile = tiles.units[axis] >= CeilDivide(grid[axis], tiles.unit[axis]);
    const bool has_axis = std::ranges::find(field.axes, axis) != field.axes.end();
    if (!is_one_tile && (!has_axis || tiles.unit[axis] % chunk[axis] != 0)) return Sharing::kShared;
  }
  return Sharing::kExclusive;
}

Tiler::Tiler(Selection selection, TileShape shape)
    : selection_(std::move(selection)), shape_(std::move(shape)), tile_(selection_.size()) {
  for (size_t axis = 0; axis < selection_.size(); ++axis) is_done_ |= !Cut(axis, 0);
}

std::optional<Selection> Tiler::Next() {
  if (is_done_) return std::nullopt;
  Selection tile = tile_;
  is_done_ = true;
  for (size_t axis = tile_.size(); is_done_ && axis-- > 0;) {
    is_done_ = !Cut(axis, tile[axis].ranges().back().end);
    if (is_done_) Cut(axis, 0);
  }
  return tile;
}

bool Tiler::Cut(size_t axis, uint64_t start) {
  const std::vector<IndexRange>& ranges = selection_[axis].ranges();
  const uint64_t unit = shape_.unit[axis];
  IndexSet indexes;
  uint64_t units_left = shape_.units[axis];
  uint64_t next_unit = 0;
  for (auto range = std::ranges::upper_bound(ranges, start, {}, &IndexRange::end); range != ranges.end(); ++range) {
    const uint64_t begin = std::max(range->begin, start);
    const uint64_t first_new = std::max(next_unit, begin / unit);
    next_unit = std::min(CeilDivide(range->end, unit), first_new + units_left);
    units_left -= next_unit - first_new;
    const uint64_t end = std::min(range->end, next_unit * unit);
    indexes.Append({begin, end});
    if (end < range->end) break;
  }
  tile_[axis] = std::move(indexes);
  return !tile_[axis].empty();
}

}  // namespace beacon
