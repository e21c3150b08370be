#include "formats/hdf5/field_array.h"

#include <algorithm>

#include "array/codecs/byte_swap.h"
#include "array/read_context.h"
#include "formats/hdf5/values.h"

namespace beacon::hdf5 {
namespace {

class SwappedArray final : public Array {
 public:
  explicit SwappedArray(std::shared_ptr<const Array> stored)
      : Array(stored->shape(), stored->element_size(), stored->chunk_shape()), stored_(std::move(stored)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    stored_->Read(box, context, out);
    SwapBytes(out.elements.bytes(), element_size());
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override { stored_->Prefetch(boxes, context); }

 private:
  std::shared_ptr<const Array> stored_;
};

Shape Joined(Shape outer, const Shape& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

// Contiguous records that are wider than their elements are read in slabs, as if those were chunks: then the memory
// for a box is bounded, and the members of a compound ask for the same boxes and so share them.
Shape ChunkShapeOf(const Array& records, const Field& field, bool is_atom) {
  constexpr uint64_t kSlabBytes = 1 << 20;
  if (records.is_chunked()) return Joined(records.chunk_shape(), field.extents);
  if (records.shape().empty() || (is_atom && field.atom.size <= sizeof(std::string_view))) return {};
  Shape slab = records.shape();
  uint64_t room = kSlabBytes / records.element_size();
  for (size_t axis = slab.size(); axis-- > 0; room /= slab[axis])
    slab[axis] = std::max<uint64_t>(std::min(slab[axis], room), 1);
  return Joined(slab, field.extents);
}

class FieldArray final : public Array {
 public:
  FieldArray(const Source& source, std::shared_ptr<const Array> records, const Datatype& type, const Field& field)
      : Array(Joined(records->shape(), field.extents), ElementSize(field.atom.element_type()),
              ChunkShapeOf(*records, field, type.is_atom())),
        file_(source.reader.file()),
        addressing_(source.addressing),
        records_(std::move(records)),
        field_{.atom = field.atom, .offset = field.offset, .extents = field.extents, .strides = field.strides},
        shares_records_(type.fields.size() > 1) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    const auto rank = static_cast<ptrdiff_t>(records_->shape().size());
    const Box inner{{box.origin.begin() + rank, box.origin.end()}, {box.extent.begin() + rank, box.extent.end()}};
    const std::shared_ptr<const Block> records = ReadRecords(RecordsOf(box), context);
    const std::vector<uint64_t> offsets = OffsetsInRecord(field_, inner);
    const StoredAtoms atoms{field_.atom, records->elements.bytes(), records_->element_size(), offsets};
    out.shape = Joined(records->shape, inner.extent);
    out.owners.clear();
    const MutableBytes elements = out.elements.Reset(atoms.count() * element_size());
    if (field_.atom.element_type() != ElementType::kText) {
      ConvertNumbers(atoms, elements);
      return;
    }
    if (field_.atom.kind == Atom::Kind::kFixedText) out.owners.push_back(records);
    GlobalHeap heap([&](ByteRange range) { return FetchOwned(range, context, out); }, addressing_, file_->size());
    ConvertTexts(atoms, heap, {out.elements.as<std::string_view>(), atoms.count()});
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override {
    std::vector<Box> records;
    for (const Box& box : boxes) records.push_back(RecordsOf(box));
    records_->Prefetch(records, context);
  }

 private:
  Box RecordsOf(Box box) const {
    box.origin.resize(records_->shape().size());
    box.extent.resize(records_->shape().size());
    return box;
  }

  std::shared_ptr<const Block> ReadRecords(const Box& box, ReadContext& context) const {
    if (shares_records_) return context.ReadShared(records_, box);
    auto block = std::make_shared<Block>();
    records_->Read(box, context, *block);
    return block;
  }

  Bytes FetchOwned(ByteRange range, ReadContext& context, Block& owner) const {
    file_->CheckRange(range);
    auto buffer = std::make_shared<Buffer>();
    context.FetchInto(file_, range.offset, buffer->Reset(range.size));
    owner.owners.push_back(buffer);
    return buffer->bytes();
  }

  std::shared_ptr<const File> file_;
  Addressing addressing_;
  std::shared_ptr<const Array> records_;
  Field field_;
  bool shares_records_;
};

}  // namespace

std::shared_ptr<const Array> MakeFieldArray(const Source& source, std::shared_ptr<const Array> records,
                                            const Datatype& type, const Field& field) {
  if (!type.is_atom() || !field.atom.is_plain_number()) {
    return std::make_shared<FieldArray>(source, std::move(records), type, field);
  }
  if (field.atom.is_big_endian && field.atom.size > 1) return std::make_shared<SwappedArray>(std::move(records));
  return records;
}

}  // namespace beacon::hdf5
