#include "formats/hdf5/layout.h"

namespace beacon::hdf5 {
namespace {

enum LayoutClass : uint8_t { kCompact, kContiguous, kChunked, kVirtual };

void TakeCompact(Cursor& fields, size_t size_width, const Message& message, Layout& layout) {
  const uint64_t size = fields.Little(size_width);
  layout.address = message.address + message.body.size() - fields.rest().size();
  layout.size = fields.Take(size).size();
}

// The file gives the size of a record as one more axis.
void TakeChunkShape(Cursor& fields, size_t axes, size_t width, Layout& layout) {
  if (axes < 2 || width > sizeof(uint64_t)) fields.Fail("its chunks have no shape");
  layout.kind = Layout::Kind::kChunked;
  layout.chunk_shape.resize(axes - 1);
  for (uint64_t& extent : layout.chunk_shape) extent = fields.Little(width);
  layout.record_size = fields.Little(width);
}

Layout ParseBeforeVersion3(Cursor& fields, const Message& message) {
  const size_t axes = fields.Byte();
  const uint8_t layout_class = fields.Byte();
  if (layout_class > kChunked) fields.Fail("its class is unknown");
  fields.Skip(5);
  Layout layout;
  if (layout_class != kCompact) layout.address = fields.Address();
  if (layout_class == kChunked) TakeChunkShape(fields, axes, 4, layout);
  if (layout_class == kCompact) {
    fields.Skip(4 * axes);
    TakeCompact(fields, 4, message, layout);
  }
  return layout;
}

void TakeIndexedChunks(Cursor& fields, Layout& layout) {
  const uint8_t flags = fields.Byte();
  layout.filters_edge_chunks = !HasBit(flags, 0);
  const size_t axes = fields.Byte();
  TakeChunkShape(fields, axes, fields.Byte(), layout);
  layout.index = static_cast<IndexType>(fields.Byte());
  // The parameters that are skipped here are in the index's own header too.
  switch (layout.index) {
    case IndexType::kSingle:
      if (HasBit(flags, 1)) {
        layout.size = fields.Length();
        layout.single_chunk_skipped_filters = fields.Little(4);
      }
      break;
    case IndexType::kImplicit:
      break;
    case IndexType::kFixedArray:
      fields.Skip(1);
      break;
    case IndexType::kExtensibleArray:
      fields.Skip(5);
      break;
    case IndexType::kBTree2:
      fields.Skip(6);
      break;
    default:
      fields.Fail("its kind of chunk index is unknown");
  }
  layout.address = fields.Address();
}

}  // namespace

// Version 5 differs from 4 only in the width of the sizes in an index, which the index's header implies.
Layout ParseLayout(const Source& source, const Message& message) {
  Cursor fields = source.Over(message.body, "the layout of a dataset");
  const uint8_t version = fields.Version(1, 5);
  if (version < 3) return ParseBeforeVersion3(fields, message);
  Layout layout;
  const uint8_t layout_class = fields.Byte();
  if (layout_class == kCompact) {
    TakeCompact(fields, 2, message, layout);
  } else if (layout_class == kContiguous) {
    layout.address = fields.Address();
    layout.size = fields.Length();
  } else if (layout_class == kChunked && version == 3) {
    const size_t axes = fields.Byte();
    layout.address = fields.Address();
    TakeChunkShape(fields, axes, 4, layout);
  } else if (layout_class == kChunked) {
    TakeIndexedChunks(fields, layout);
  } else if (layout_class == kVirtual && version > 3) {
    layout.kind = Layout::Kind::kVirtual;
  } else {
    fields.Fail("its class is unknown");
  }
  return layout;
}

}  // namespace beacon::hdf5
