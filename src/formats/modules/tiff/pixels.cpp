#include "formats/modules/tiff/pixels.h"

#include <algorithm>
#include <cstring>

#include "array/padded_array.h"
#include "array/read_context.h"
#include "array/strided_array.h"
#include "formats/modules/tiff/samples.h"

namespace beacon::tiff {
namespace {

// Uncompressed strips can be cut anywhere. Packed ones are read in slabs of whole rows; so are those of many bands,
// where a box of one band would take the memory of all.
Shape ChunkShapeOf(const Layout& layout) {
  constexpr uint64_t kWidestPixel = 32;
  constexpr uint64_t kSlabBytes = 256 << 10;
  const uint64_t row_size = layout.chunk_width * layout.pixel_size();
  uint64_t rows = layout.is_tiled ? layout.chunk_height : std::min(layout.chunk_height, layout.height);
  if (layout.decoder == Decoder::kNone && !layout.is_tiled) {
    if (!layout.is_packed() && layout.pixel_size() <= kWidestPixel) return {};
    rows = std::clamp<uint64_t>(kSlabBytes / row_size, 1, layout.height);
  }
  if (CheckedMultiply(rows, row_size) > kMaxChunkBytes) {
    throw Error("a strip or tile of {} by {} pixels is more than the limit of {} GiB", layout.chunk_width, rows,
                kMaxChunkBytes >> 30);
  }
  return {rows, layout.chunk_width};
}

// The pixels of one plane, each with all its samples.
class PlaneArray final : public Array {
 public:
  PlaneArray(std::shared_ptr<const Image> image, uint64_t plane, const std::string& fill)
      : Array({image->layout().height, image->layout().width}, image->layout().pixel_size(),
              ChunkShapeOf(image->layout())),
        image_(std::move(image)),
        layout_(image_->layout()),
        first_chunk_(plane * layout_.chunks_in_plane()) {
    for (size_t sample = 0; sample < layout_.samples; ++sample) fill_ += fill;
  }

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    out.owners.clear();
    if (layout_.decoder == Decoder::kNone) {
      ReadUncompressed(box, context, out);
      return;
    }
    const uint64_t chunk = ChunkAt(box.origin[0], box.origin[1]);
    if (image_->Find(chunk).size == 0) {
      FillBlock(box.extent, element_size(), fill_, out);
      return;
    }
    ++context.counts.chunks;
    out.shape = {box.extent[0], image_->Decode(chunk, box, context, out.elements)};
    Unpack(context, out);
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& /*context*/) const override {
    std::vector<ByteRange> ranges;
    for (const Box& box : boxes) {
      if (layout_.decoder != Decoder::kNone) {
        ranges.push_back(image_->Find(ChunkAt(box.origin[0], box.origin[1])));
        continue;
      }
      for (const Rows& run : LocateRows(box)) {
        if (run.offset != 0) ranges.push_back({run.offset, run.count * layout_.RowBytes(layout_.chunk_width)});
      }
    }
    image_->file()->Prefetch(ranges);
  }

 private:
  // Rows that follow one another in the file, or that are all absent.
  struct Rows {
    uint64_t count = 0;
    uint64_t offset = 0;  // 0 if absent.
  };

  uint64_t ChunkAt(uint64_t row, uint64_t column) const {
    return first_chunk_ + (row / layout_.chunk_height * layout_.chunks_across()) + (column / layout_.chunk_width);
  }

  void Unpack(ReadContext& context, Block& block) const {
    if (!layout_.is_packed()) return;
    UnpackRows(layout_, block.shape[1], block.elements.bytes(), context.scratch[0]);
    block.elements.swap(context.scratch[0]);
  }

  std::vector<Rows> LocateRows(const Box& box) const {
    const uint64_t row_bytes = layout_.RowBytes(layout_.chunk_width);
    const uint64_t end = box.origin[0] + box.extent[0];
    std::vector<Rows> runs;
    for (uint64_t row = box.origin[0]; row < end;) {
      const uint64_t skipped = row % layout_.chunk_height;
      const uint64_t count = std::min(layout_.chunk_height - skipped, end - row);
      const ByteRange stored = image_->Find(ChunkAt(row, box.origin[1]));
      const uint64_t needed = CheckedMultiply(skipped + count, row_bytes);
      if (stored.size != 0) {
        if (stored.size < needed) throw Error("the chunk is damaged: it has {} bytes, not {}", stored.size, needed);
        image_->file()->CheckRange({stored.offset, needed});
      }
      const uint64_t offset = stored.size != 0 ? stored.offset + (skipped * row_bytes) : 0;
      if (!runs.empty() && runs.back().offset != 0 && runs.back().offset + (runs.back().count * row_bytes) == offset) {
        runs.back().count += count;
      } else {
        runs.push_back({count, offset});
      }
      row += count;
    }
    return runs;
  }

  void ReadUncompressed(const Box& box, ReadContext& context, Block& out) const {
    const std::vector<Rows> runs = LocateRows(box);
    const uint64_t width = is_chunked() ? layout_.chunk_width : box.extent[1];
    const uint64_t row_bytes = layout_.RowBytes(width);
    const uint64_t stride = layout_.RowBytes(layout_.chunk_width);
    const uint64_t left = layout_.RowBytes(box.origin[1] % layout_.chunk_width);
    out.shape = {box.extent[0], width};
    const MutableBytes rows = out.elements.Reset(box.extent[0] * row_bytes);
    uint8_t* next = rows.data();
    for (const Rows& run : runs) {
      const uint64_t step = row_bytes == stride || run.offset == 0 ? run.count : 1;
      for (uint64_t row = 0; row < run.count; row += step, next += step * row_bytes) {
        if (run.offset == 0) {
          std::memset(next, 0, step * row_bytes);
        } else {
          context.FetchInto(image_->file(), run.offset + (row * stride) + left, {next, step * row_bytes});
        }
      }
    }
    if (std::ranges::any_of(runs, &Rows::offset)) ++context.counts.chunks;
    if (layout_.is_bit_reversed) TIFFReverseBits(rows.data(), static_cast<tmsize_t>(rows.size()));
    RestoreRows(layout_, width, rows, context.scratch[0]);
    Unpack(context, out);
    FillAbsent(runs, out);
  }

  void FillAbsent(const std::vector<Rows>& runs, Block& block) const {
    uint8_t* next = block.elements.data();
    for (const Rows& run : runs) {
      const MutableBytes pixels(next, run.count * block.shape[1] * element_size());
      if (run.offset == 0 && !fill_.empty()) {
        GatherRuns(reinterpret_cast<const uint8_t*>(fill_.data()), /*stride=*/0, fill_.size(), pixels);
      }
      next += pixels.size();
    }
  }

  std::shared_ptr<const Image> image_;
  const Layout& layout_;
  uint64_t first_chunk_;
  std::string fill_;
};

class InterleavedArray final : public Array {
 public:
  InterleavedArray(std::shared_ptr<const Array> pixels, size_t index, size_t size)
      : Array(pixels->shape(), size, pixels->chunk_shape()), pixels_(std::move(pixels)), offset_(index * size) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    const std::shared_ptr<const Block> pixels = context.ReadShared(pixels_, box);
    out.shape = pixels->shape;
    out.owners.clear();
    GatherRuns(pixels->elements.data() + offset_, pixels_->element_size(), element_size(),
               out.elements.Reset(CellCount(out.shape) * element_size()));
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override { pixels_->Prefetch(boxes, context); }

 private:
  std::shared_ptr<const Array> pixels_;
  size_t offset_;
};

}  // namespace

std::vector<std::shared_ptr<const Array>> BandArrays(const std::shared_ptr<const Image>& image,
                                                     const std::string& fill) {
  const Layout& layout = image->layout();
  std::vector<std::shared_ptr<const Array>> bands;
  for (uint64_t plane = 0; plane < layout.planes; ++plane) {
    const std::shared_ptr<const Array> pixels = std::make_shared<PlaneArray>(image, plane, fill);
    for (size_t sample = 0; sample < layout.samples && bands.size() < layout.bands; ++sample) {
      bands.push_back(layout.samples == 1 ? pixels : SampleArray(pixels, sample, ElementSize(layout.type)));
    }
  }
  return bands;
}

std::shared_ptr<const Array> SampleArray(std::shared_ptr<const Array> pixels, size_t index, size_t size) {
  return std::make_shared<InterleavedArray>(std::move(pixels), index, size);
}

}  // namespace beacon::tiff
