#pragma once

#include <memory>
#include <string>

#include "array/array.h"
#include "formats/zarr/chunk_source.h"
#include "formats/zarr/layout.h"

namespace beacon::zarr {

// The stored records of an array, with its codecs undone. Its chunks are the innermost ones.
class RecordArray final : public Array {
 public:
  // `chunks` finds the outermost chunks or shards. `fill` is as ParseFillValue gives it.
  RecordArray(Shape shape, size_t record_size, Layout layout, std::unique_ptr<const ChunkSource> chunks,
              std::string fill);

  void Read(const Box& box, ReadContext& context, Block& out) const override;
  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override;

 private:
  std::optional<StoredChunk> Find(const Box& box, ReadContext& context) const;
  void Fill(const Shape& extent, Block& out) const;
  void ReadTexts(const CodecChain& text_codecs, const StoredChunk& chunk, ReadContext& context, Block& out) const;

  CodecChain codecs_;
  std::optional<CodecChain> text_codecs_;
  std::unique_ptr<const ChunkSource> chunks_;
  std::shared_ptr<const std::string> fill_;
};

}  // namespace beacon::zarr
