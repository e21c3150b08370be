#include "cf/row_map.h"

#include <algorithm>
#include <cstring>

#include "array/read_selection.h"
#include "common/checked.h"

namespace beacon {
namespace {

Shape WithRows(Shape shape, uint64_t rows) {
  shape.at(0) = rows;
  return shape;
}

class RowMappedArray final : public Array {
 public:
  RowMappedArray(std::shared_ptr<const Array> source, uint64_t rows, RowMap map)
      : Array(WithRows(source->shape(), rows), source->element_size()),
        source_(std::move(source)),
        map_(std::move(map)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    std::vector<int64_t> indexes(box.extent[0]);
    map_(box.origin[0], context, indexes);
    IndexRange span{UINT64_MAX, 0};
    for (const int64_t index : indexes) {
      if (index != kNoRow) span = {std::min<uint64_t>(span.begin, index), std::max<uint64_t>(span.end, index + 1)};
    }
    out.shape = box.extent;
    const uint64_t row_bytes = CheckedMultiply(CellCount(WithRows(box.extent, 1)), element_size());
    std::ranges::fill(out.elements.Reset(CheckedMultiply(indexes.size(), row_bytes)), 0);
    if (span.end == 0) return;

    Selection selection{IndexSet(span)};
    for (size_t axis = 1; axis < box.extent.size(); ++axis) {
      selection.emplace_back(IndexRange{box.origin[axis], box.origin[axis] + box.extent[axis]});
    }
    Block block;
    const uint8_t* rows = ReadSelection(source_, selection, Sharing::kShared, context, block);
    out.owners = std::move(block.owners);
    const auto copy = [&](auto size) {
      for (size_t i = 0; i < indexes.size(); ++i) {
        if (indexes[i] != kNoRow)
          std::memcpy(out.elements.data() + (i * size), rows + ((indexes[i] - span.begin) * size), size);
      }
    };
    // A constant size makes each copy one instruction.
    if (row_bytes == 4) {
      copy(std::integral_constant<size_t, 4>());
    } else if (row_bytes == 8) {
      copy(std::integral_constant<size_t, 8>());
    } else {
      copy(row_bytes);
    }
  }

 private:
  std::shared_ptr<const Array> source_;
  RowMap map_;
};

class MappedRowsArray final : public Array {
 public:
  MappedRowsArray(uint64_t rows, RowMap map) : Array({rows}, 1), map_(std::move(map)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    std::vector<int64_t> indexes(box.extent[0]);
    map_(box.origin[0], context, indexes);
    out.shape = box.extent;
    std::ranges::transform(indexes, out.elements.Reset(indexes.size()).begin(),
                           [](int64_t index) { return index != kNoRow; });
  }

 private:
  RowMap map_;
};

}  // namespace

std::shared_ptr<const Array> MapRows(std::shared_ptr<const Array> source, uint64_t rows, RowMap map) {
  return std::make_shared<RowMappedArray>(std::move(source), rows, std::move(map));
}

std::shared_ptr<const Array> MappedRows(uint64_t rows, RowMap map) {
  return std::make_shared<MappedRowsArray>(rows, std::move(map));
}

}  // namespace beacon
