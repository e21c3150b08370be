#include "export/slabs.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "common/checked.h"

namespace beacon {
namespace {

ColumnValues Reordered(ElementType type, const ColumnValues& values, std::span<const uint32_t> order) {
  const size_t size = ValueSize(type);
  ColumnValues reordered;
  reordered.elements.Reset(order.size() * size);
  for (size_t row = 0; row < order.size(); ++row) {
    if (type == ElementType::kText) {
      reordered.SetText(row, values.Text(order[row]));
    } else {
      std::memcpy(reordered.elements.data() + (row * size), values.elements.data() + (order[row] * size), size);
    }
    if (!values.is_null.empty()) reordered.is_null.push_back(values.is_null[order[row]]);
  }
  return reordered;
}

// Whether the rows of each slab are together.
bool IsBySlab(std::span<const uint64_t> cells, const Slabs& slabs) {
  IndexRange slab;
  for (const uint64_t cell : cells) {
    if (cell < slab.begin) return false;
    if (cell >= slab.end) slab = slabs.CellsOf(slabs.SlabOf(cell));
  }
  return true;
}

void SortBatch(std::vector<uint64_t>& cells, std::span<const ExportColumn> columns, Spool& spool, Spool::Batch& batch) {
  std::vector<uint32_t> order(cells.size());
  std::iota(order.begin(), order.end(), 0);  // NOLINT(modernize-use-ranges): C++23.
  std::ranges::sort(order, {}, [&](uint32_t row) { return cells[row]; });
  std::ranges::sort(cells);
  ColumnValues values;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (batch.parts[i].is_constant) continue;
    spool.Get(batch.parts[i], {0, batch.rows}, values);
    batch.parts[i] = spool.Put(columns[i].type, Reordered(columns[i].type, values, order), batch.rows);
  }
}

std::vector<std::pair<uint64_t, SlabPiece>> CutBatch(size_t batch, std::span<const uint64_t> cells, const Slabs& slabs,
                                                     Spool& spool) {
  std::vector<std::pair<uint64_t, SlabPiece>> pieces;
  ColumnValues offsets;
  offsets.elements.Reset(cells.size() * sizeof(uint32_t));
  bool has_gaps = false;
  for (uint64_t row = 0; row < cells.size();) {
    const uint64_t slab = slabs.SlabOf(cells[row]);
    const IndexRange range = slabs.CellsOf(slab);
    const uint64_t first = row;
    for (; row < cells.size() && cells[row] < range.end; ++row) {
      offsets.elements.as<uint32_t>()[row] = cells[row] - range.begin;
      has_gaps |= cells[row] != cells[first] + (row - first);
    }
    pieces.emplace_back(slab, SlabPiece{batch, {first, row}, cells[first] - range.begin});
  }
  if (has_gaps) {
    const Spool::Part part = spool.Put(ElementType::kUInt32, offsets, cells.size());
    for (auto& [slab, piece] : pieces) piece.offsets = part;
  }
  return pieces;
}

}  // namespace

Slabs::Slabs(Shape shape, uint64_t most_cells) : shape_(std::move(shape)), chunk_shape_(shape_.size(), 1) {
  if (CellCount(shape_) == 0) return;
  for (size_t axis = shape_.size(); axis-- > 0 && slabs_a_line_ == 1;) {
    // Slabs of equal size waste least in a format that stores whole chunks.
    chunk_shape_[axis] =
        CeilDivide(shape_[axis], CeilDivide(shape_[axis], std::max<uint64_t>(most_cells / line_cells_, 1)));
    slabs_a_line_ = CeilDivide(shape_[axis], chunk_shape_[axis]);
    slab_cells_ = line_cells_ * chunk_shape_[axis];
    line_cells_ *= shape_[axis];
  }
  count_ = CellCount(shape_) / line_cells_ * slabs_a_line_;
}

uint64_t Slabs::SlabOf(uint64_t cell) const {
  return (cell / line_cells_ * slabs_a_line_) + (cell % line_cells_ / slab_cells_);
}

IndexRange Slabs::CellsOf(uint64_t slab) const {
  const uint64_t line_start = slab / slabs_a_line_ * line_cells_;
  const uint64_t begin = line_start + (slab % slabs_a_line_ * slab_cells_);
  return {begin, std::min(begin + slab_cells_, line_start + line_cells_)};
}

Box Slabs::BoxOf(uint64_t slab) const {
  Box box{Shape(shape_.size()), chunk_shape_};
  uint64_t cell = CellsOf(slab).begin;
  for (size_t axis = shape_.size(); axis-- > 0; cell /= shape_[axis]) {
    box.origin[axis] = cell % shape_[axis];
    box.extent[axis] = std::min(box.extent[axis], shape_[axis] - box.origin[axis]);
  }
  return box;
}

PiecesBySlab PlaceInOrder(std::span<const Spool::Batch> batches, const Slabs& slabs) {
  PiecesBySlab pieces(slabs.count());
  uint64_t cell = 0;
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    for (uint64_t row = 0; row < batches[batch].rows;) {
      const uint64_t slab = slabs.SlabOf(cell);
      const IndexRange range = slabs.CellsOf(slab);
      const uint64_t count = std::min(batches[batch].rows - row, range.end - cell);
      pieces[slab].push_back({batch, {row, row + count}, cell - range.begin});
      row += count;
      cell += count;
    }
  }
  return pieces;
}

PiecesBySlab PlaceOnGrid(std::span<Spool::Batch> batches, std::span<const ExportColumn> columns,
                         std::span<const GridAxis> axes, const Slabs& slabs, Spool& spool,
                         const ParallelFor& parallel) {
  std::vector<std::vector<std::pair<uint64_t, SlabPiece>>> by_batch(batches.size());
  parallel(batches.size(), [&](size_t number) {
    Spool::Batch& batch = batches[number];
    std::vector<uint64_t> cells(batch.rows);
    ColumnValues values;
    for (const GridAxis& axis : axes) {
      spool.Get(batch.parts[axis.column], {0, batch.rows}, values);
      axis.values->Place(values, cells);
    }
    if (!IsBySlab(cells, slabs)) SortBatch(cells, columns, spool, batch);
    by_batch[number] = CutBatch(number, cells, slabs, spool);
  });
  PiecesBySlab pieces(slabs.count());
  for (const auto& of_batch : by_batch) {
    for (const auto& [slab, piece] : of_batch) pieces[slab].push_back(piece);
  }
  return pieces;
}

}  // namespace beacon
