#include "formats/hdf5/btree2.h"

#include <algorithm>
#include <ranges>

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "a B-tree";
constexpr uint64_t kNodePrefix = kPrefixSize + 1;  // With the type of the records.

}  // namespace

BTree2::BTree2(const Source& source, uint64_t address)
    : BTree2([&source](uint64_t at, uint64_t size, const char* what) { return source.Checked(at, size, what); },
             source.addressing, address) {}

BTree2::BTree2(Load load, const Addressing& addressing, uint64_t address)
    : load_(std::move(load)), addressing_(addressing) {
  constexpr size_t kDeepest = 64;
  Cursor header = load_(address, kNodePrefix + 12 + addressing.address_size + addressing.length_size, kWhat);
  header.ExpectPrefix("BTHD");
  header.Skip(1);
  const uint64_t node_size = header.Little(4);
  record_size_ = header.Little(2);
  root_.depth = header.Little(2);
  header.Skip(2);  // When to split and merge nodes.
  root_.address = header.Address();
  root_.records = header.Little(2);
  if (record_size_ == 0 || node_size < kNodePrefix + kChecksumSize + record_size_ || root_.depth > kDeepest) {
    header.Fail("its nodes cannot have that shape");
  }

  // A pointer holds the child's address, its number of records and, unless it is a leaf, the number below it too.
  // Each count is as wide as its largest possible value.
  const uint64_t room = node_size - kNodePrefix - kChecksumSize;
  uint64_t most_below = room / record_size_;
  count_width_ = WidthOf(most_below);
  pointer_sizes_.push_back(0);
  for (size_t depth = 1; depth <= root_.depth; ++depth) {
    const size_t pointer_size = addressing.address_size + count_width_ + (depth > 1 ? WidthOf(most_below) : 0);
    const uint64_t most_here = (room - std::min(room, pointer_size)) / (record_size_ + pointer_size);
    most_below = ((most_here + 1) * most_below) + most_here;
    pointer_sizes_.push_back(pointer_size);
  }
}

BTree2::Node BTree2::LoadNode(const Pointer& pointer) const {
  const uint64_t record_bytes = pointer.records * record_size_;
  const uint64_t child_bytes = (pointer.records + 1) * pointer_sizes_[pointer.depth];
  Cursor node = load_(pointer.address, kNodePrefix + record_bytes + child_bytes, kWhat);
  node.ExpectPrefix(pointer.depth == 0 ? "BTLF" : "BTIN");
  node.Skip(1);
  return {.records = node.Take(record_bytes), .children = node.Take(child_bytes)};
}

BTree2::Pointer BTree2::Child(const Node& node, size_t depth, uint64_t index) const {
  Cursor child(node.children.subspan(index * pointer_sizes_[depth]), addressing_, kWhat);
  return {.address = child.Address(), .records = child.Little(count_width_), .depth = depth - 1};
}

void BTree2::ForEach(const std::function<void(Bytes)>& visit) const {
  if (root_.address != kNoAddress) Walk(root_, visit);
}

void BTree2::Walk(const Pointer& pointer, const std::function<void(Bytes)>& visit) const {
  const Node node = LoadNode(pointer);
  for (uint64_t i = 0; i <= pointer.records; ++i) {
    if (pointer.depth > 0) Walk(Child(node, pointer.depth, i), visit);
    if (i < pointer.records) visit(Record(node, i));
  }
}

Bytes BTree2::Find(const std::function<std::strong_ordering(Bytes)>& compare) const {
  if (root_.address == kNoAddress) return {};
  for (Pointer pointer = root_;;) {
    const Node node = LoadNode(pointer);
    const auto indexes = std::views::iota(uint64_t{0}, pointer.records);
    const uint64_t index =
        std::ranges::partition_point(indexes, [&](uint64_t i) { return std::is_lt(compare(Record(node, i))); }) -
        indexes.begin();
    if (index < pointer.records && std::is_eq(compare(Record(node, index)))) return Record(node, index);
    if (pointer.depth == 0) return {};
    pointer = Child(node, pointer.depth, index);
  }
}

}  // namespace beacon::hdf5
