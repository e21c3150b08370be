#pragma once

#include <optional>

#include "array/array.h"
#include "formats/hdf5/object_header.h"

namespace beacon::hdf5 {

// Numbered as in the file.
enum class IndexType : uint8_t { kBTree1, kSingle, kImplicit, kFixedArray, kExtensibleArray, kBTree2 };

// Where a dataset's records are.
struct Layout {
  enum class Kind : uint8_t { kContiguous, kChunked, kVirtual };

  Kind kind = Kind::kContiguous;
  // Of the records or of the index of their chunks; kNoAddress if nothing was written.
  uint64_t address = kNoAddress;
  // Of contiguous records or of a single filtered chunk, where the file states it.
  std::optional<uint64_t> size;

  Shape chunk_shape;
  uint64_t record_size = 0;
  IndexType index = IndexType::kBTree1;
  uint32_t single_chunk_skipped_filters = 0;
  bool filters_edge_chunks = true;
};

// Compact records, which are inside the message, come out as contiguous ones.
Layout ParseLayout(const Source& source, const Message& message);

}  // namespace beacon::hdf5
