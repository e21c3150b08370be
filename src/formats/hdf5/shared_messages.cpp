#include "formats/hdf5/shared_messages.h"

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "a shared message";

}  // namespace

Bytes SharedMessages::Follow(MessageType type, Bytes pointer) {
  constexpr uint8_t kInHeap = 1;
  // A named type's own message may be in the heap, but nothing leads further.
  for (int hop = 0; hop < 2; ++hop) {
    Cursor fields = source_.Over(pointer, kWhat);
    const uint8_t version = fields.Version(1, 3);
    if (fields.Byte() == kInHeap && version == 3) return FromHeap(type, fields.Take(8));
    if (version == 1) fields.Skip(6 + source_.addressing.length_size);
    const ObjectHeader header = ReadObjectHeader(source_, fields.Address());
    const Message* message = header.Find(type);
    if (message == nullptr) break;
    if (!message->is_shared) return message->body;
    pointer = message->body;
  }
  throw Error("{} is damaged: it leads nowhere", kWhat);
}

Bytes SharedMessages::FromHeap(MessageType type, Bytes id) {
  if (type == MessageType::kOldFillValue) type = MessageType::kFillValue;
  auto heap = heaps_.find(type);
  if (heap == heaps_.end()) heap = heaps_.try_emplace(type, source_, FindHeap(type)).first;
  return heap->second.Get(id);
}

uint64_t SharedMessages::FindHeap(MessageType type) const {
  const ObjectHeader header = extension_ == kNoAddress ? ObjectHeader() : ReadObjectHeader(source_, extension_);
  if (const Message* message = header.Find(MessageType::kSharedMessageTable)) {
    Cursor fields = source_.Over(message->body, kWhat);
    fields.Version(0, 0);
    const uint64_t address = fields.Address();
    const uint64_t address_size = source_.addressing.address_size;
    Cursor table = source_.Checked(address, 4 + (fields.Byte() * (14 + (2 * address_size))), kWhat);
    table.Expect("SMTB");
    while (!table.rest().empty()) {
      table.Skip(2);
      const uint64_t types = table.Little(2);
      table.Skip(10 + address_size);  // The index, which only writers need.
      const uint64_t heap = table.Address();
      if (HasBit(types, static_cast<int>(type))) return heap;
    }
  }
  throw Error("{} is damaged: the file has no heap for it", kWhat);
}

}  // namespace beacon::hdf5
