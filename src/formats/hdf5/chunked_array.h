#pragma once

#include <memory>
#include <string>

#include "array/array.h"
#include "array/codecs/pipeline.h"
#include "formats/hdf5/chunk_index.h"

namespace beacon::hdf5 {

// The records of a chunked dataset, as its filters give them back.
class ChunkedArray final : public Array {
 public:
  // `fill` is one record, or empty for zeros.
  ChunkedArray(Shape shape, ChunkedStorage storage, Pipeline filters, std::string fill);

  void Read(const Box& box, ReadContext& context, Block& out) const override;
  void Prefetch(std::span<const Box> boxes, ReadContext& /*context*/) const override { index_->Prefetch(boxes); }

 private:
  std::unique_ptr<const ChunkIndex> index_;
  Pipeline filters_;
  std::string fill_;
};

}  // namespace beacon::hdf5
