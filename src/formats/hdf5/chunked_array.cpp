#include "formats/hdf5/chunked_array.h"

#include "array/padded_array.h"
#include "array/read_context.h"
#include "formats/hdf5/chunk_lists.h"
#include "formats/hdf5/chunk_trees.h"

namespace beacon::hdf5 {
namespace {

std::unique_ptr<const ChunkIndex> MakeIndex(ChunkedStorage storage) {
  switch (storage.layout.index) {
    case IndexType::kBTree1:
      return std::make_unique<BTree1Index>(std::move(storage));
    case IndexType::kBTree2:
      return std::make_unique<BTree2Index>(std::move(storage));
    case IndexType::kFixedArray:
      return std::make_unique<FixedArrayIndex>(std::move(storage));
    case IndexType::kExtensibleArray:
      return std::make_unique<ExtensibleArrayIndex>(std::move(storage));
    default:
      return std::make_unique<ImplicitIndex>(std::move(storage));
  }
}

}  // namespace

ChunkedArray::ChunkedArray(Shape shape, ChunkedStorage storage, Pipeline filters, std::string fill)
    : Array(std::move(shape), storage.layout.record_size, storage.layout.chunk_shape),
      index_(MakeIndex(std::move(storage))),
      filters_(std::move(filters)),
      fill_(std::move(fill)) {}

void ChunkedArray::Read(const Box& box, ReadContext& context, Block& out) const {
  const std::optional<StoredChunk> chunk = index_->Find(box.origin);
  if (!chunk) {
    FillBlock(box.extent, element_size(), fill_, out);
    return;
  }
  const ChunkedStorage& storage = index_->storage();
  ++context.counts.chunks;
  out.shape = chunk_shape();
  out.owners.clear();
  const bool is_bare_edge = !storage.layout.filters_edge_chunks && box.extent != chunk_shape();
  if (!is_bare_edge && !filters_.IsIdentity(chunk->skipped_filters)) {
    filters_.Decode(context.Fetch(storage.file, chunk->range), storage.chunk_bytes, context.scratch, out.elements,
                    chunk->skipped_filters);
    return;
  }
  if (chunk->range.size != storage.chunk_bytes) {
    throw Error("the chunk is damaged: it has {} bytes, not {}", chunk->range.size, storage.chunk_bytes);
  }
  storage.file->CheckRange(chunk->range);
  context.FetchInto(storage.file, chunk->range.offset, out.elements.Reset(storage.chunk_bytes));
}

}  // namespace beacon::hdf5
