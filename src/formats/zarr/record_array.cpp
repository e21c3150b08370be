#include "formats/zarr/record_array.h"

#include <map>

#include "array/block_cache.h"
#include "array/codecs/byte_reader.h"
#include "array/padded_array.h"
#include "common/io_threads.h"
#include "formats/zarr/shards.h"

namespace beacon::zarr {

RecordArray::RecordArray(Shape shape, size_t record_size, Layout layout, std::unique_ptr<const ChunkSource> chunks,
                         std::string fill)
    : Array(std::move(shape), record_size, layout.chunk_shape),
      codecs_(std::move(layout.codecs)),
      text_codecs_(std::move(layout.text_codecs)),
      chunks_(std::move(chunks)),
      fill_(std::make_shared<const std::string>(std::move(fill))) {
  for (ShardLayout& shard : layout.shards) chunks_ = ChunksInShards(std::move(chunks_), std::move(shard), record_size);
}

std::optional<StoredChunk> RecordArray::Find(const Box& box, ReadContext& context) const {
  Shape position = box.origin;
  for (size_t axis = 0; axis < position.size(); ++axis) position[axis] /= chunk_shape()[axis];
  return chunks_->Find(position, context);
}

// Finding a chunk that is a file fetches it. Those in one shard are then fetched together.
void RecordArray::Prefetch(std::span<const Box> boxes, ReadContext& /*context*/) const {
  BlockCache shard_indexes(32 << 20);
  std::vector<std::optional<StoredChunk>> chunks(boxes.size());
  ForEachOnIoThreads(boxes.size(), [&](size_t i) {
    ReadContext own(&shard_indexes);
    chunks[i] = Find(boxes[i], own);
  });
  std::map<const File*, std::vector<ByteRange>> ranges;
  for (const std::optional<StoredChunk>& chunk : chunks) {
    if (chunk) ranges[chunk->file.get()].push_back(chunk->range);
  }
  for (const auto& [file, own] : ranges) file->Prefetch(own);
}

void RecordArray::Read(const Box& box, ReadContext& context, Block& out) const {
  const std::optional<StoredChunk> chunk = Find(box, context);
  if (!chunk) {
    Fill(box.extent, out);
    return;
  }
  ++context.counts.chunks;
  out.shape = chunk_shape();
  out.owners.clear();
  WithErrorContext([&] { return chunk->file->info().path; },
                   [&] {
                     if (text_codecs_) {
                       ReadTexts(*text_codecs_, *chunk, context, out);
                     } else {
                       codecs_.Read(*chunk, context, out.elements);
                     }
                   });
}

void RecordArray::Fill(const Shape& extent, Block& out) const {
  const std::string_view fill = *fill_;
  const std::string_view pointer(reinterpret_cast<const char*>(&fill), element_size());
  FillBlock(extent, element_size(), text_codecs_ ? pointer : fill, out);
  if (text_codecs_) out.owners.push_back(fill_);
}

void RecordArray::ReadTexts(const CodecChain& text_codecs, const StoredChunk& chunk, ReadContext& context,
                            Block& out) const {
  constexpr size_t kLengthBytes = 4;
  const auto characters = std::make_shared<Buffer>();
  text_codecs.Read(chunk, context, *characters);
  ByteReader reader(characters->bytes(), "the chunk");
  const uint64_t count = CellCount(chunk_shape());
  if (reader.Little(kLengthBytes) != count) reader.Fail(std::format("it does not hold {} texts", count));
  Buffer views;
  views.Reset(count * sizeof(std::string_view));
  for (std::string_view& text : std::span(views.as<std::string_view>(), count)) {
    text = AsText(reader.Take(reader.Little(kLengthBytes)));
  }
  if (codecs_.empty()) {
    out.elements.swap(views);
  } else {
    codecs_.Decode(views.bytes(), context.scratch, out.elements);
  }
  out.owners.push_back(characters);
}

}  // namespace beacon::zarr
