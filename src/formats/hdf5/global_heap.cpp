#include "formats/hdf5/global_heap.h"

#include <algorithm>

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "a global heap";
// Of a collection and of an object alike: 8 bytes and a length, padded to a multiple of 8.
constexpr uint64_t kHeaderSize = 16;

}  // namespace

Bytes GlobalHeap::Get(Bytes element, size_t item_size) {
  Cursor fields(element, addressing_, kWhat);
  const uint64_t size = fields.Little(4) * item_size;
  if (size == 0) return {};
  const uint64_t address = fields.Address();
  const uint64_t index = fields.Little(4);
  auto collection = collections_.find(address);
  if (collection == collections_.end()) collection = collections_.emplace(address, ReadCollection(address)).first;
  const std::vector<Object>& objects = collection->second;
  // Indexes count from 1, without gaps unless something was deleted.
  const bool is_in_place = index - 1 < objects.size() && objects[index - 1].index == index;
  const auto object = is_in_place ? objects.begin() + static_cast<ptrdiff_t>(index - 1)
                                  : std::ranges::lower_bound(objects, index, {}, &Object::index);
  if (object == objects.end() || object->index != index || object->bytes.size() < size)
    fields.Fail("a value is missing");
  return object->bytes.first(size);
}

std::vector<GlobalHeap::Object> GlobalHeap::ReadCollection(uint64_t address) {
  Cursor header(load_({address, kHeaderSize}), addressing_, kWhat);
  header.Expect("GCOL");
  header.Version(1, 1);
  header.Skip(3);
  const uint64_t size = header.Length();
  if (size < kHeaderSize || size > unread_) header.Fail("its size is impossible");
  unread_ -= size;

  Cursor body(load_({address + kHeaderSize, size - kHeaderSize}), addressing_, kWhat);
  std::vector<Object> objects;
  while (body.rest().size() >= kHeaderSize) {
    const uint64_t index = body.Little(2);
    if (index == 0) break;  // The free space at the end.
    body.Skip(6);
    const uint64_t object_size = body.Length();
    body.Skip(PaddingTo8(addressing_.length_size));
    objects.push_back({.index = index, .bytes = body.Take(object_size)});
    body.Skip(std::min(PaddingTo8(object_size), body.rest().size()));
  }
  if (!std::ranges::is_sorted(objects, {}, &Object::index)) std::ranges::sort(objects, {}, &Object::index);
  return objects;
}

}  // namespace beacon::hdf5
