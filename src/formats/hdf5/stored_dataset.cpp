#include "formats/hdf5/stored_dataset.h"

#include "array/padded_array.h"
#include "array/strided_array.h"
#include "formats/hdf5/chunked_array.h"
#include "formats/hdf5/filters.h"

namespace beacon::hdf5 {
namespace {

Bytes ReadFill(const Source& source, SharedMessages& shared, const ObjectHeader& header) {
  const Message* message = header.Find(MessageType::kFillValue);
  if (message == nullptr) message = header.Find(MessageType::kOldFillValue);
  if (message == nullptr) return {};
  Cursor fields = source.Over(shared.Body(*message), "a fill value");
  if (message->type == MessageType::kFillValue) {
    const bool has_flags = fields.Version(1, 3) == 3;
    if (!has_flags) fields.Skip(2);  // When space is allocated and filled.
    const uint8_t flags = fields.Byte();
    if (has_flags ? !HasBit(flags, 5) : flags == 0) return {};
  }
  const uint64_t size = fields.Widened(4);
  return size == kNoAddress ? Bytes() : fields.Take(size);
}

uint64_t ChunkBytes(const Layout& layout) { return CheckedMultiply(CellCount(layout.chunk_shape), layout.record_size); }

const char* WhyUnreadable(const StoredDataset& dataset) {
  constexpr uint64_t kLargestChunk = uint64_t{4} << 30;
  constexpr uint64_t kLargestRecord = 64 << 20;
  if (dataset.layout.kind == Layout::Kind::kVirtual)
    return "it is a virtual dataset, whose values are in other datasets";
  if (dataset.space.is_null) return "it has no shape and no values";
  if (ChunkBytes(dataset.layout) > kLargestChunk) return "its chunks are above the limit of 4 GiB";
  if (dataset.type.size > kLargestRecord) return "its elements are above the limit of 64 MiB";
  return nullptr;
}

void CheckAgreement(const StoredDataset& dataset) {
  const Layout& layout = dataset.layout;
  const auto require = [](bool holds, std::string_view what) {
    if (!holds) throw Error("the dataset is damaged: its {} does not match its type and shape", what);
  };
  require(dataset.fill.empty() || dataset.fill.size() == dataset.type.size, "fill value");
  if (layout.kind == Layout::Kind::kChunked) {
    require(layout.record_size == dataset.type.size, "layout");
  } else if (layout.size && layout.address != kNoAddress) {
    require(*layout.size == CheckedMultiply(dataset.space.cells(), dataset.type.size), "size");
  }
}

}  // namespace

bool IsDataset(const ObjectHeader& header) {
  return header.Find(MessageType::kLayout) != nullptr || header.Find(MessageType::kDataspace) != nullptr;
}

StoredDataset ReadDataset(const Source& source, SharedMessages& shared, const ObjectHeader& header) {
  const auto required = [&](MessageType type) -> const Message& {
    const Message* message = header.Find(type);
    if (message == nullptr) throw Error("the dataset is damaged: it lacks a type, a shape or a layout");
    return *message;
  };
  StoredDataset dataset{.space = ParseDataspace(source, shared.Body(required(MessageType::kDataspace))),
                        .type = ParseDatatype(source, shared.Body(required(MessageType::kDatatype))),
                        .layout = ParseLayout(source, required(MessageType::kLayout)),
                        .fill = ReadFill(source, shared, header)};
  if (const Message* filters = header.Find(MessageType::kFilters)) {
    dataset.filters = ParseFilters(source, shared.Body(*filters));
  }
  if (const Message* files = header.Find(MessageType::kExternalFiles)) {
    dataset.external = ParseExternalSegments(source, files->body);
  }
  dataset.unreadable = WhyUnreadable(dataset);
  if (dataset.unreadable == nullptr) CheckAgreement(dataset);
  return dataset;
}

std::shared_ptr<const Array> MakeRecordArray(const Source& source, const StoredDataset& dataset, const Shape& shape,
                                             const std::string& fill, std::shared_ptr<const File> external) {
  const Layout& layout = dataset.layout;
  std::shared_ptr<const Array> records;
  if (external) {
    records =
        std::make_shared<StridedArray>(std::move(external), dataset.space.shape, dataset.type.size, StridedLayout{});
  } else if (layout.kind == Layout::Kind::kChunked) {
    ChunkedStorage storage{.file = source.reader.file(),
                           .addressing = source.addressing,
                           .layout = layout,
                           .max_shape = dataset.space.max_shape,
                           .chunk_bytes = ChunkBytes(layout)};
    records = std::make_shared<ChunkedArray>(dataset.space.shape, std::move(storage), dataset.filters, fill);
  } else if (layout.address != kNoAddress) {
    records = std::make_shared<StridedArray>(source.reader.file(), dataset.space.shape, dataset.type.size,
                                             StridedLayout{.offset = layout.address});
  }
  if (records && records->shape() == shape) return records;
  return std::make_shared<PaddedArray>(std::move(records), shape, dataset.type.size, fill);
}

}  // namespace beacon::hdf5
