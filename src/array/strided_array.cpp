#include "array/strided_array.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "array/codecs/byte_swap.h"
#include "array/read_context.h"
#include "common/checked.h"

namespace beacon {
namespace {

// Reading a gap this long costs about as much as another system call.
constexpr uint64_t kLargestGap = 8 << 10;
// From this length on, copying a run out of a merged read costs more than reading it alone.
constexpr uint64_t kLongRun = 32 << 10;
constexpr uint64_t kLargestMergedRead = 256 << 10;

// A box as equal runs of adjacent bytes, repeated along some axes.
class Runs {
 public:
  Runs(const Array& array, const StridedLayout& layout, const Box& box)
      : offset_(layout.offset), run_(array.element_size()) {
    uint64_t stride = array.element_size();
    uint64_t span = run_;
    bool is_dense = true;
    for (size_t axis = box.extent.size(); axis-- > 0; stride *= array.shape()[axis]) {
      if (axis == 0 && layout.record_stride != 0) stride = layout.record_stride;
      offset_ += box.origin[axis] * stride;
      const uint64_t count = box.extent[axis];
      if (count == 1) continue;
      if (depth_ == 0 && stride == run_) {
        span = run_ *= count;
        continue;
      }
      is_dense = is_dense && run_ < kLongRun && stride - span <= kLargestGap && stride <= kLargestMergedRead;
      repeats_[depth_++] = {.count = count, .stride = stride, .item_span = span, .is_dense = is_dense};
      span += (count - 1) * stride;
    }
  }

  void Read(const std::shared_ptr<const File>& file, ReadContext& context, uint8_t* out) const {
    ReadRepeats(depth_, offset_, file, context, out);
  }

  void AddRanges(std::vector<ByteRange>& ranges) const { AddRanges(depth_, offset_, ranges); }

 private:
  struct Repeat {
    uint64_t count;
    uint64_t stride;
    uint64_t item_span;  // From the first byte of one item to its last, gaps included.
    bool is_dense;       // Worth reading with its gaps.
  };

  void AddRanges(size_t depth, uint64_t offset, std::vector<ByteRange>& ranges) const {
    const Repeat repeat = depth > 0 ? repeats_[depth - 1] : Repeat{1, 0, run_, true};
    if (repeat.is_dense) {
      ranges.push_back({offset, ((repeat.count - 1) * repeat.stride) + repeat.item_span});
      return;
    }
    for (uint64_t i = 0; i < repeat.count; ++i) AddRanges(depth - 1, offset + (i * repeat.stride), ranges);
  }

  // These return the end of what they wrote.
  uint8_t* ReadRepeats(size_t depth, uint64_t offset, const std::shared_ptr<const File>& file, ReadContext& context,
                       uint8_t* out) const {
    if (depth == 0) {
      context.FetchInto(file, offset, {out, run_});
      return out + run_;
    }
    const Repeat& repeat = repeats_[depth - 1];
    const uint64_t batch = repeat.is_dense ? kLargestMergedRead / repeat.stride : 1;
    for (uint64_t first = 0; first < repeat.count; first += batch) {
      const uint64_t start = offset + (first * repeat.stride);
      if (repeat.is_dense) {
        const uint64_t count = std::min(batch, repeat.count - first);
        const Bytes bytes = context.Fetch(file, {start, ((count - 1) * repeat.stride) + repeat.item_span});
        out = Gather(depth, count, bytes.data(), out);
      } else {
        out = ReadRepeats(depth - 1, start, file, context, out);
      }
    }
    return out;
  }

  uint8_t* Gather(size_t depth, uint64_t count, const uint8_t* in, uint8_t* out) const {
    const uint64_t stride = repeats_[depth - 1].stride;
    if (depth == 1) {
      GatherRuns(in, stride, run_, {out, count * run_});
      return out + (count * run_);
    }
    for (uint64_t i = 0; i < count; ++i) out = Gather(depth - 1, repeats_[depth - 2].count, in + (i * stride), out);
    return out;
  }

  uint64_t offset_;
  uint64_t run_;
  std::array<Repeat, kMaxRank> repeats_{};  // Innermost first.
  size_t depth_ = 0;
};

}  // namespace

void GatherRuns(const uint8_t* in, size_t stride, size_t run, MutableBytes out) {
  const auto copy = [&](auto size) {
    for (size_t done = 0, from = 0; done < out.size(); done += size, from += stride) {
      std::memcpy(out.data() + done, in + from, size);
    }
  };
  switch (run) {
    case 1:
      copy(std::integral_constant<size_t, 1>());
      break;
    case 2:
      copy(std::integral_constant<size_t, 2>());
      break;
    case 4:
      copy(std::integral_constant<size_t, 4>());
      break;
    case 8:
      copy(std::integral_constant<size_t, 8>());
      break;
    default:
      copy(run);
  }
}

StridedArray::StridedArray(std::shared_ptr<const File> file, Shape shape, size_t element_size, StridedLayout layout)
    : Array(std::move(shape), element_size), file_(std::move(file)), layout_(layout) {
  uint64_t span = CheckedMultiply(CellCount(this->shape()), element_size);
  if (span == 0) return;
  if (layout_.record_stride != 0 && !this->shape().empty()) {
    const uint64_t records = this->shape()[0];
    if (layout_.record_stride < span / records) throw Error("the records of the array overlap");
    span = CheckedAdd(CheckedMultiply(records - 1, layout_.record_stride), span / records);
  }
  file_->CheckRange({layout_.offset, span});
}

void StridedArray::Read(const Box& box, ReadContext& context, Block& out) const {
  out.shape = box.extent;
  out.owners.clear();
  const MutableBytes elements = out.elements.Reset(CellCount(box.extent) * element_size());
  Runs(*this, layout_, box).Read(file_, context, elements.data());
  if (layout_.byte_order != std::endian::native) SwapBytes(elements, element_size());
}

void StridedArray::Prefetch(std::span<const Box> boxes, ReadContext& /*context*/) const {
  std::vector<ByteRange> ranges;
  for (const Box& box : boxes) Runs(*this, layout_, box).AddRanges(ranges);
  file_->Prefetch(ranges);
}

}  // namespace beacon
