#include "array/read_selection.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "common/checked.h"

namespace beacon {
namespace {

// Consecutive selected indexes: where they are in their piece, and where they go in the result.
struct Run {
  uint64_t from;
  uint64_t to;
  uint64_t length;
};

// The part of one axis that one Array::Read covers.
struct Piece {
  IndexRange range;
  size_t first_run;
  size_t run_count;
};

struct AxisCut {
  std::vector<Piece> pieces;
  std::vector<Run> runs;

  void AddRun(IndexRange range) {
    const uint64_t to = runs.empty() ? 0 : runs.back().to + runs.back().length;
    runs.push_back({range.begin - pieces.back().range.begin, to, range.size()});
    ++pieces.back().run_count;
  }
};

AxisCut CutAtChunks(const IndexSet& indexes, uint64_t chunk, uint64_t size) {
  AxisCut cut;
  for (IndexRange range : indexes.ranges()) {
    while (range.begin < range.end) {
      if (cut.pieces.empty() || range.begin >= cut.pieces.back().range.end) {
        const uint64_t origin = range.begin / chunk * chunk;
        cut.pieces.push_back({{origin, std::min(origin + chunk, size)}, cut.runs.size(), 0});
      }
      const uint64_t end = std::min(range.end, cut.pieces.back().range.end);
      cut.AddRun({range.begin, end});
      range.begin = end;
    }
  }
  return cut;
}

// Reading over a short gap is cheaper than starting another read.
AxisCut CutAtGaps(const IndexSet& indexes, uint64_t stride_bytes) {
  constexpr uint64_t kShortGapBytes = 64;
  AxisCut cut;
  for (const IndexRange range : indexes.ranges()) {
    if (cut.pieces.empty() || range.begin - cut.pieces.back().range.end > kShortGapBytes / stride_bytes) {
      cut.pieces.push_back({range, cut.runs.size(), 0});
    }
    cut.pieces.back().range.end = range.end;
    cut.AddRun(range);
  }
  return cut;
}

std::vector<AxisCut> Cut(const Array& array, const Selection& selection) {
  std::vector<AxisCut> cuts(selection.size());
  uint64_t stride_bytes = array.element_size();
  for (size_t axis = selection.size(); axis-- > 0;) {
    const uint64_t size = array.shape()[axis];
    cuts[axis] = array.is_chunked() ? CutAtChunks(selection[axis], array.chunk_shape()[axis], size)
                                    : CutAtGaps(selection[axis], stride_bytes);
    stride_bytes = CheckedMultiply(std::min<uint64_t>(stride_bytes, 1 << 20), std::min<uint64_t>(size, 1 << 20));
  }
  return cuts;
}

// Copies the selected cells of one block to their places in the result.
class BlockCopier {
 public:
  BlockCopier(const std::vector<AxisCut>& cuts, const Shape& result_shape, size_t element_size)
      : cuts_(cuts),
        result_shape_(result_shape),
        element_size_(element_size),
        runs_(cuts.size()),
        from_strides_(cuts.size()),
        to_strides_(StridesOf(result_shape)) {
    for (uint64_t& stride : to_strides_) stride *= element_size;
  }

  void Aim(const Shape& piece_numbers, const Block& block) {
    uint64_t stride = element_size_;
    for (size_t axis = runs_.size(); axis-- > 0;) {
      const Piece& piece = cuts_[axis].pieces[piece_numbers[axis]];
      runs_[axis] = std::span(cuts_[axis].runs).subspan(piece.first_run, piece.run_count);
      from_strides_[axis] = stride;
      stride *= block.shape[axis];
    }
    const auto is_whole = [&](size_t axis) {
      return runs_[axis][0].length == block.shape[axis] && block.shape[axis] == result_shape_[axis];
    };
    last_axis_ = runs_.size() - 1;
    while (last_axis_ > 0 && is_whole(last_axis_)) --last_axis_;
  }

  // Where the cells start in the block, if they are contiguous there.
  std::optional<uint64_t> ContiguousOffset() const {
    uint64_t offset = 0;
    for (size_t axis = 0; axis <= last_axis_; ++axis) {
      if (runs_[axis].size() > 1 || (axis < last_axis_ && runs_[axis][0].length > 1)) return std::nullopt;
      offset += runs_[axis][0].from * from_strides_[axis];
    }
    return offset;
  }

  void Copy(const uint8_t* from, uint8_t* to, size_t axis = 0) const {
    const uint64_t from_stride = from_strides_[axis];
    const uint64_t to_stride = to_strides_[axis];
    for (const Run& run : runs_[axis]) {
      if (axis == last_axis_) {
        std::memcpy(to + (run.to * to_stride), from + (run.from * from_stride), run.length * to_stride);
        continue;
      }
      for (uint64_t i = 0; i < run.length; ++i) {
        Copy(from + ((run.from + i) * from_stride), to + ((run.to + i) * to_stride), axis + 1);
      }
    }
  }

 private:
  const std::vector<AxisCut>& cuts_;
  const Shape& result_shape_;
  size_t element_size_;
  std::vector<std::span<const Run>> runs_;
  Shape from_strides_;
  Shape to_strides_;
  size_t last_axis_ = 0;  // The axes after it are copied whole.
};

// Reads into `own`, or takes the block from the cache and holds it in `shared`.
const Block& ReadPiece(const std::shared_ptr<const Array>& array, const Box& box, Sharing sharing, ReadContext& context,
                       Block& own, std::shared_ptr<const Block>& shared) {
  if (sharing == Sharing::kShared) {
    shared = context.ReadShared(array, box);
    return *shared;
  }
  own.owners.clear();
  array->Read(box, context, own);
  return own;
}

template <size_t kSize>
void CopyRow(const uint8_t* from, uint64_t stride_bytes, uint64_t count, size_t element_size, uint8_t* to) {
  const size_t size = kSize != 0 ? kSize : element_size;
  for (uint64_t i = 0; i < count; ++i) std::memcpy(to + (i * size), from + (i * stride_bytes), size);
}

}  // namespace

const uint8_t* ReadSelection(const std::shared_ptr<const Array>& array, const Selection& selection, Sharing sharing,
                             ReadContext& context, Block& out) {
  const size_t rank = selection.size();
  out.owners.clear();
  if (rank == 0) {
    array->Read({}, context, out);
    return out.elements.data();
  }
  const std::vector<AxisCut> cuts = Cut(*array, selection);
  const Shape shape = ShapeOf(selection);
  Shape piece_counts(rank);
  std::ranges::transform(cuts, piece_counts.begin(), [](const AxisCut& cut) { return cut.pieces.size(); });
  const bool is_one_piece = CellCount(piece_counts) == 1;

  BlockCopier copier(cuts, shape, array->element_size());
  // Taken out of the context, because an array may be built on others and read them in turn.
  Block own = std::move(context.spare_block);
  std::shared_ptr<const Block> shared;
  Box box{Shape(rank), Shape(rank)};
  Shape piece_numbers(rank);
  const uint8_t* elements = nullptr;
  do {
    for (size_t axis = 0; axis < rank; ++axis) {
      const IndexRange range = cuts[axis].pieces[piece_numbers[axis]].range;
      box.origin[axis] = range.begin;
      box.extent[axis] = range.size();
    }
    const Block& block = ReadPiece(array, box, sharing, context, own, shared);
    out.owners.insert(out.owners.end(), block.owners.begin(), block.owners.end());
    copier.Aim(piece_numbers, block);
    if (const auto offset = is_one_piece ? copier.ContiguousOffset() : std::nullopt) {
      elements = block.elements.data() + *offset;
      if (shared) {
        out.owners.push_back(shared);
      } else {
        out.elements.swap(own.elements);
      }
      break;
    }
    if (elements == nullptr) {
      elements = out.elements.Reset(CheckedMultiply(CellCount(shape), array->element_size())).data();
    }
    copier.Copy(block.elements.data(), out.elements.data());
  } while (Advance(piece_numbers, piece_counts));
  own.owners.clear();
  context.spare_block = std::move(own);
  return elements;
}

void CopyStrided(const uint8_t* from, const Shape& shape, const Shape& strides, size_t element_size, uint8_t* to) {
  auto* copy_row = &CopyRow<0>;
  if (element_size == 1) copy_row = &CopyRow<1>;
  if (element_size == 2) copy_row = &CopyRow<2>;
  if (element_size == 4) copy_row = &CopyRow<4>;
  if (element_size == 8) copy_row = &CopyRow<8>;
  const Shape outer(shape.begin(), shape.end() - 1);
  Shape position(outer.size());
  do {
    uint64_t offset = 0;
    for (size_t axis = 0; axis < outer.size(); ++axis) offset += position[axis] * strides[axis];
    copy_row(from + (offset * element_size), strides.back() * element_size, shape.back(), element_size, to);
    to += shape.back() * element_size;
  } while (Advance(position, outer));
}

}  // namespace beacon
