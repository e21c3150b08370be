#include "formats/modules/tiff/image.h"

#include <algorithm>
#include <array>

#include "array/codecs/compressors.h"
#include "array/read_context.h"
#include "formats/modules/tiff/samples.h"

namespace beacon::tiff {
namespace {

constexpr std::string_view kDamaged = "the chunk is damaged";

}  // namespace

Image::Image(std::shared_ptr<const File> file, Handle& handle)
    : file_(std::move(file)),
      layout_(handle),
      chunk_count_(CheckedMultiply(layout_.chunks_in_plane(), layout_.planes)) {
  if (chunk_count_ > std::min<uint64_t>(file_->size() / 2, UINT32_MAX)) {
    throw Error("the file is damaged: it is too short to list its {} strips or tiles", chunk_count_);
  }
  // A short table lies beside the tags, and costs less now than opening the file again would.
  constexpr uint64_t kShortTable = 64;
  if (chunk_count_ <= kShortTable) LoadTable(handle);
}

void Image::LoadTable(Handle& handle) const {
  std::vector<ByteRange> table;
  for (uint32_t chunk = 0; chunk < chunk_count_; ++chunk) {
    int lacks_offset = 0;
    int lacks_size = 0;
    table.push_back({TIFFGetStrileOffsetWithErr(handle.get(), chunk, &lacks_offset),
                     TIFFGetStrileByteCountWithErr(handle.get(), chunk, &lacks_size)});
    handle.Check(lacks_offset == 0 && lacks_size == 0, "the table of strips or tiles is damaged");
  }
  table_ = std::move(table);
  has_table_ = true;
}

ByteRange Image::Find(uint64_t chunk) const {
  if (!has_table_) {
    const std::scoped_lock lock(loading_);
    if (!has_table_) {
      Handle handle(*file_);
      LoadTable(handle);
    }
  }
  const ByteRange range = table_[chunk];
  if ((range.offset == 0) != (range.size == 0)) throw Error("{}: it has no offset or no size", kDamaged);
  return range;
}

// Each thread keeps the handle that it used last, so there is no lock, and no more handles for more files.
Handle& Image::HandleOfThread() const {
  thread_local std::weak_ptr<const Image> image;
  thread_local std::unique_ptr<Handle> handle;
  if (image.lock().get() != this) {
    handle = std::make_unique<Handle>(*file_);
    image = weak_from_this();
    if (layout_.compression == COMPRESSION_JPEG && layout_.photometric == PHOTOMETRIC_YCBCR) {
      TIFFSetField(handle->get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
  }
  return *handle;
}

uint64_t Image::Decode(uint64_t chunk, const Box& box, ReadContext& context, Buffer& out) const {
  const uint64_t width = layout_.decoder == Decoder::kLibtiffColours ? box.extent[1] : layout_.chunk_width;
  const uint64_t row_bytes = layout_.RowBytes(width);
  const uint64_t size = box.extent[0] * row_bytes;
  if (layout_.decoder == Decoder::kLibtiffColours) {
    context.counts.bytes += Find(chunk).size;
    DecodeColours(box, out.Reset(size));
  } else if (layout_.decoder == Decoder::kLibtiff) {
    // Some codecs insist on whole tiles.
    DecodeWithLibtiff(chunk, context, out.Reset(layout_.is_tiled ? layout_.chunk_height * row_bytes : size));
    out.Truncate(size);
  } else {
    Decompress(Find(chunk), size, context, out);
    RestoreRows(layout_, width, out.bytes(), context.scratch[0]);
  }
  return width;
}

void Image::Decompress(ByteRange stored, uint64_t size, ReadContext& context, Buffer& out) const {
  // Writers may store the rows of a chunk that lie below the image, or leave them out.
  constexpr uint64_t kMostSurplus = 64 << 20;
  const uint64_t whole = CheckedMultiply(layout_.chunk_height, layout_.RowBytes(layout_.chunk_width));
  const uint64_t room = layout_.is_tiled ? whole : std::min(whole, size + kMostSurplus);
  const auto decode = layout_.decoder == Decoder::kDeflate ? DecodeZlib : DecodeZstd;
  const size_t decoded = decode(context.Fetch(file_, stored), out.Reset(room));
  if (decoded < size) throw Error("{}: it has {} bytes, not {}", kDamaged, decoded, size);
  out.Truncate(size);
}

void Image::DecodeWithLibtiff(uint64_t chunk, ReadContext& context, MutableBytes out) const {
  const ByteRange stored = Find(chunk);
  file_->CheckRange(stored);
  Handle& handle = HandleOfThread();
  const auto size = static_cast<tmsize_t>(out.size());
  if (layout_.compression == COMPRESSION_OJPEG) {  // This codec reads the file by itself.
    context.counts.bytes += stored.size;
    const auto read = layout_.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    handle.Check(read(handle.get(), chunk, out.data(), size) == size, kDamaged);
    return;
  }
  const MutableBytes in = context.scratch[0].Reset(stored.size);
  context.FetchInto(file_, stored.offset, in);
  const auto in_size = static_cast<tmsize_t>(in.size());
  handle.Check(TIFFReadFromUserBuffer(handle.get(), chunk, in.data(), in_size, out.data(), size) != 0, kDamaged);
}

void Image::DecodeColours(const Box& box, MutableBytes out) const {
  Handle& handle = HandleOfThread();
  TIFFRGBAImage colours{};
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageBegin(&colours, handle.get(), /*stop on error*/ 1, reason.data()) == 0) {
    throw Error("the colours cannot be converted to RGB: {}", reason.data());
  }
  colours.req_orientation = colours.orientation;
  colours.row_offset = static_cast<int>(box.origin[0]);
  colours.col_offset = static_cast<int>(box.origin[1]);
  const int status = TIFFRGBAImageGet(&colours, reinterpret_cast<uint32_t*>(out.data()), box.extent[1], box.extent[0]);
  TIFFRGBAImageEnd(&colours);
  handle.Check(status != 0, kDamaged);
}

}  // namespace beacon::tiff
