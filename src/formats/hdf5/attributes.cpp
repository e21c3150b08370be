#include "formats/hdf5/attributes.h"

#include <algorithm>
#include <tuple>

#include "formats/hdf5/btree2.h"
#include "formats/hdf5/dataspace.h"
#include "formats/hdf5/values.h"

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "an attribute";

StoredAttribute ParseAttribute(const Source& source, SharedMessages& shared, Bytes body, uint64_t creation_order) {
  source.reader.Charge(sizeof(StoredAttribute) + sizeof(Field));
  Cursor fields = source.Over(body, kWhat);
  const uint8_t version = fields.Version(1, 3);
  const uint8_t flags = fields.Byte();
  const uint64_t name_size = fields.Little(2);
  const uint64_t type_size = fields.Little(2);
  const uint64_t space_size = fields.Little(2);
  if (version == 3) fields.Skip(1);  // ASCII or UTF-8.
  const auto take = [&](uint64_t size) {
    return fields.Take(size + (version == 1 ? PaddingTo8(size) : 0)).first(size);
  };
  const auto take_message = [&](uint64_t size, MessageType type, int shared_bit) {
    return version > 1 && HasBit(flags, shared_bit) ? shared.Follow(type, take(size)) : take(size);
  };
  const std::string_view name = AsText(take(name_size));
  StoredAttribute attribute{.name = name.substr(0, name.find('\0')),
                            .type = ParseDatatype(source, take_message(type_size, MessageType::kDatatype, 0)),
                            .creation_order = creation_order};
  const Dataspace space = ParseDataspace(source, take_message(space_size, MessageType::kDataspace, 1));
  attribute.records = fields.Take(CheckedMultiply(space.cells(), attribute.type.size));
  return attribute;
}

void ReadDenseAttributes(const Source& source, SharedMessages& shared, Bytes attribute_info,
                         std::vector<StoredAttribute>& attributes) {
  Cursor fields = source.Over(attribute_info, kWhat);
  fields.Version(0, 0);
  if (HasBit(fields.Byte(), 0)) fields.Skip(2);  // The highest creation order.
  const uint64_t heap_address = fields.Address();
  if (heap_address == kNoAddress) return;
  FractalHeap heap(source, heap_address);
  BTree2(source, fields.Address()).ForEach([&](Bytes bytes) {
    Cursor record = source.Over(bytes, kWhat);
    const Bytes id = record.Take(8);
    const Bytes body = HasBit(record.Byte(), 1) ? shared.FromHeap(MessageType::kAttribute, id) : heap.Get(id);
    attributes.push_back(ParseAttribute(source, shared, body, record.Little(4)));
  });
}

}  // namespace

std::vector<StoredAttribute> ReadAttributes(const Source& source, SharedMessages& shared, const ObjectHeader& header) {
  std::vector<StoredAttribute> attributes;
  attributes.reserve(header.messages.size());
  for (const Message& message : header.messages) {
    if (message.type == MessageType::kAttribute) {
      attributes.push_back(ParseAttribute(source, shared, shared.Body(message), message.creation_order));
    }
    if (message.type == MessageType::kAttributeInfo) ReadDenseAttributes(source, shared, message.body, attributes);
  }
  std::ranges::sort(attributes, {}, [](const StoredAttribute& a) { return std::tie(a.creation_order, a.name); });
  return attributes;
}

const StoredAttribute* FindStored(const std::vector<StoredAttribute>& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &StoredAttribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

AttributeDecoder::AttributeDecoder(const Source& source)
    : source_(source),
      heap_([&source](ByteRange range) { return source.reader.Read(range.offset, range.size); }, source.addressing,
            source.reader.file()->size()) {}

Attribute AttributeDecoder::Decode(const StoredAttribute& stored, const Field& field) {
  Attribute attribute{.type = field.atom.element_type()};
  if (stored.records.empty()) {
    // This is how netCDF stores the empty text.
    if (field.atom.kind == Atom::Kind::kFixedText) attribute.texts.emplace_back();
    return attribute;
  }
  const std::vector<uint64_t> offsets = OffsetsInRecord(field, {Shape(field.extents.size()), field.extents});
  const StoredAtoms atoms{field.atom, stored.records, stored.type.size, offsets};
  source_.reader.Charge(atoms.count() * ElementSize(attribute.type));
  if (attribute.type != ElementType::kText) {
    attribute.numbers.resize(atoms.count() * ElementSize(attribute.type));
    ConvertNumbers(atoms, {reinterpret_cast<uint8_t*>(attribute.numbers.data()), attribute.numbers.size()});
    return attribute;
  }
  std::vector<std::string_view> texts(atoms.count());
  ConvertTexts(atoms, heap_, texts);
  for (const std::string_view text : texts) {
    source_.reader.Charge(sizeof(std::string) + text.size());
    attribute.texts.push_back(CleanText(text));
  }
  return attribute;
}

std::vector<std::vector<uint64_t>> AttributeDecoder::DecodeReferenceLists(const StoredAttribute& stored) {
  std::vector<std::vector<uint64_t>> lists;
  if (!stored.type.is_atom() || stored.type.fields[0].atom.kind != Atom::Kind::kReferenceList) return lists;
  for (Cursor records = source_.Over(stored.records, kWhat); !records.rest().empty();) {
    Cursor references = source_.Over(heap_.Get(records.Take(stored.type.size), source_.addressing.address_size), kWhat);
    source_.reader.Charge(references.rest().size());
    std::vector<uint64_t>& list = lists.emplace_back();
    while (!references.rest().empty()) list.push_back(references.Address());
  }
  return lists;
}

}  // namespace beacon::hdf5
