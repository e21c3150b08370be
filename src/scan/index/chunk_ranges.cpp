#include "scan/index/chunk_ranges.h"

#include <algorithm>

#include "array/read_selection.h"
#include "common/checked.h"

namespace beacon {
namespace {

// Calls visit(its number, its position) for each chunk from `first` in a box of `extent`, until it returns false.
template <typename Visitor>
void ForEachChunk(const Shape& counts, const Shape& first, const Shape& extent, Visitor visit) {
  if (CellCount(extent) == 0) return;
  Shape offset(counts.size());
  Shape position(counts.size());
  uint64_t number = 0;
  do {
    number = 0;
    for (size_t axis = 0; axis < counts.size(); ++axis) {
      position[axis] = first[axis] + offset[axis];
      number = (number * counts[axis]) + position[axis];
    }
  } while (visit(number, position) && Advance(offset, extent));
}

}  // namespace

LiveChunks::LiveChunks(const Field& field, std::vector<uint8_t> is_live)
    : field_(&field), counts_(RangedChunks(field)), is_live_(std::move(is_live)) {}

void LiveChunks::Narrow(Selection& selection) const {
  std::vector<std::vector<bool>> has_live;
  for (const uint64_t count : counts_) has_live.emplace_back(count);
  ForEachChunk(counts_, Shape(counts_.size()), counts_, [&](uint64_t number, const Shape& position) {
    for (size_t axis = 0; axis < position.size() && is_live_[number] != 0; ++axis)
      has_live[axis][position[axis]] = true;
    return true;
  });
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    const uint64_t extent = field_->array->chunk_shape()[axis];
    IndexSet live;
    for (uint64_t i = 0; i < counts_[axis]; ++i) {
      if (has_live[axis][i]) live.Append({i * extent, (i + 1) * extent});
    }
    selection[field_->axes[axis]] = selection[field_->axes[axis]].Intersect(live);
  }
}

bool LiveChunks::Touches(const Selection& tile) const {
  Shape first(counts_.size());
  Shape extent(counts_.size());
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    const std::vector<IndexRange>& ranges = tile[field_->axes[axis]].ranges();
    first[axis] = ranges.front().begin / field_->array->chunk_shape()[axis];
    extent[axis] = CeilDivide(ranges.back().end, field_->array->chunk_shape()[axis]) - first[axis];
  }
  bool touches = false;
  ForEachChunk(counts_, first, extent,
               [&](uint64_t number, const Shape&) { return !(touches = is_live_[number] != 0); });
  return touches;
}

ChunkRangeRecorder::ChunkRangeRecorder(const Field& field, ColumnRanges known,
                                       std::function<void(const std::string&)> keep)
    : field_(field), counts_(RangedChunks(field)), ranges_(std::move(known)), keep_(std::move(keep)) {
  ranges_.chunks.resize(CellCount(counts_));
}

void ChunkRangeRecorder::Add(const Selection& tile, const uint8_t* elements) {
  const Array& array = *field_.array;
  const size_t rank = counts_.size();
  const Shape tile_strides = StridesOf(ShapeOf(tile));
  Shape first(rank);
  Shape extent(rank);
  Shape strides(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const std::vector<IndexRange>& ranges = tile[field_.axes[axis]].ranges();
    if (ranges.size() > 1) return;
    first[axis] = CeilDivide(ranges[0].begin, array.chunk_shape()[axis]);
    const uint64_t end =
        ranges[0].end == array.shape()[axis] ? counts_[axis] : ranges[0].end / array.chunk_shape()[axis];
    extent[axis] = std::max(end, first[axis]) - first[axis];
    strides[axis] = tile_strides[field_.axes[axis]];
  }
  const uint64_t tile_cells = CellCount(ShapeOf(tile));
  Buffer gathered;
  ForEachChunk(counts_, first, extent, [&](uint64_t number, const Shape& position) {
    if (const std::scoped_lock lock(mutex_); ranges_.chunks[number].is_known) return true;
    Shape shape(rank);
    const uint8_t* chunk = elements;
    for (size_t axis = 0; axis < rank; ++axis) {
      const uint64_t origin = position[axis] * array.chunk_shape()[axis];
      shape[axis] = std::min(array.chunk_shape()[axis], array.shape()[axis] - origin);
      chunk += (origin - tile[field_.axes[axis]].ranges()[0].begin) * strides[axis] * array.element_size();
    }
    const uint64_t cells = CellCount(shape);
    if (cells != tile_cells) {
      CopyStrided(chunk, shape, strides, array.element_size(), gathered.Reset(cells * array.element_size()).data());
      chunk = gathered.data();
    }
    ValueRange range = RangeOfElements(field_.encoding, chunk, cells);
    const std::scoped_lock lock(mutex_);
    has_learnt_ |= range.is_known;
    ranges_.chunks[number] = std::move(range);
    return true;
  });
}

ChunkRangeRecorder::~ChunkRangeRecorder() {
  if (!has_learnt_) return;
  try {
    ranges_.CombineChunks();
    keep_(ranges_.Encode());
  } catch (...) {  // NOLINT(bugprone-empty-catch): the ranges are only a cache.
  }
}

}  // namespace beacon
