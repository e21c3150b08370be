#include "scan/tile.h"

#include <algorithm>
#include <format>
#include <numeric>

#include "common/checked.h"
#include "scan/source.h"

namespace beacon {

FileScan::FileScan(size_t number, std::string path, std::shared_ptr<const Table> table)
    : number(number), path(std::move(path)), table(std::move(table)) {}

FileScan::~FileScan() { ReleaseFiles(*table); }

std::vector<size_t> FileScan::AxesOf(const std::vector<size_t>& slots) const {
  std::vector<size_t> axes;
  for (const size_t slot : slots) {
    std::ranges::copy_if(fields[slot].axes, std::back_inserter(axes),
                         [&](size_t axis) { return table->shape()[axis] > 1; });
  }
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  return axes;
}

Tile::Tile(std::shared_ptr<const FileScan> file, Selection selection)
    : file(std::move(file)), selection(std::move(selection)), shape(ShapeOf(this->selection)), rows(CellCount(shape)) {}

Tile Tile::OnAxes(const std::vector<size_t>& axes) const {
  Selection places(selection.size(), IndexSet({0, 1}));
  for (const size_t axis : axes) places[axis] = selection[axis];
  return {file, std::move(places)};
}

bool TileElements::Load(const Tile& tile, size_t slot, ReadContext& context) {
  const Field& field = tile.file->fields[slot];
  return WithErrorContext([&] { return std::format("{}: '{}'", tile.file->path, field.name); },
                          [&] { return Read(tile, field.array, field.axes, tile.file->sharing[slot], context); });
}

bool TileElements::Load(const Tile& tile, const CellMask& mask, ReadContext& context) {
  return WithErrorContext([&] { return tile.file->path; },
                          [&] { return Read(tile, mask.keep, mask.axes, Sharing::kExclusive, context); });
}

bool TileElements::Read(const Tile& tile, const std::shared_ptr<const Array>& array, const std::vector<size_t>& axes,
                        Sharing sharing, ReadContext& context) {
  broadcast_ = Broadcast(tile.shape, axes);
  if (!broadcast_.is_identity() && broadcast_.value_count() > UINT32_MAX) throw Error("a chunk has over 2^32 cells");
  Selection selection;
  selection.reserve(array->shape().size());
  for (const size_t axis : axes) selection.push_back(tile.selection[axis]);
  const bool holds_strings = array->shape().size() > axes.size();
  const uint64_t width = holds_strings ? array->shape().back() : 1;
  if (holds_strings) selection.emplace_back(IndexRange{0, width});
  if (array_.lock() == array && selection == selection_) return false;

  array_.reset();
  selection_ = std::move(selection);
  data_ = width == 0 ? block_.elements.Reset(0).data() : ReadSelection(array, selection_, sharing, context, block_);
  if (width != 0 && !std::ranges::is_sorted(axes)) PutInGridOrder(axes, width * array->element_size());
  array_ = array;
  return true;
}

void TileElements::PutInGridOrder(const std::vector<size_t>& axes, size_t element_size) {
  Shape stored_shape = ShapeOf(selection_);
  stored_shape.resize(axes.size());
  const Shape stored_strides = StridesOf(stored_shape);
  std::vector<size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return axes[i]; });
  Shape shape;
  Shape strides;
  for (const size_t i : order) {
    shape.push_back(stored_shape[i]);
    strides.push_back(stored_strides[i]);
  }
  CopyStrided(data_, shape, strides, element_size, transposed_.Reset(CellCount(shape) * element_size).data());
  data_ = transposed_.data();
}

uint64_t TileBytes(const Tile& tile) {
  // A chunk is held as read, as decompressed, and as unshuffled.
  constexpr uint64_t kChunkCopies = 3;
  uint64_t bytes = 0;
  uint64_t largest_chunk = 0;
  for (const Field& field : tile.file->fields) {
    if (!field.array) continue;
    uint64_t field_bytes = field.encoding.element_size;
    for (const size_t axis : field.axes) field_bytes = CheckedMultiply(field_bytes, tile.shape[axis]);
    bytes = CheckedAdd(bytes, field_bytes);
    largest_chunk = std::max(largest_chunk, CellCount(field.array->chunk_shape()) * field.array->element_size());
  }
  return CheckedAdd(bytes, kChunkCopies * largest_chunk);
}

}  // namespace beacon
