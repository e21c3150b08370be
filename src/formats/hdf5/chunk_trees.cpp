#include "formats/hdf5/chunk_trees.h"

#include <algorithm>
#include <ranges>

namespace beacon::hdf5 {
namespace {

// A version 1 node has a signature, a type, a level and a count, then the addresses of its siblings, then keys and
// child addresses in turn. A key has a chunk's size, its skipped filters, its origin and a zero.
constexpr uint64_t kNodePrefixSize = 8;
constexpr uint64_t kOriginInKey = 8;

// Orders the 8-byte coordinates in `stored` against those that `wanted` gives.
template <typename Wanted>
std::strong_ordering Compare(Bytes stored, size_t rank, Wanted wanted) {
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto order = LoadLittleEndian(stored.subspan(8 * axis, 8)) <=> wanted(axis);
    if (std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

}  // namespace

uint64_t BTree1Index::KeySize() const { return kOriginInKey + (8 * (storage().layout.chunk_shape.size() + 1)); }

std::optional<StoredChunk> BTree1Index::Search(const Shape& origin) const {
  const uint64_t entry_size = EntrySize();
  uint64_t address = storage().layout.address;
  for (std::optional<int> expected_level;;) {
    Cursor node = Node(address, [&] { return ReadNode(address); });
    node.Skip(kPrefixSize);
    const int level = node.Byte();
    const uint64_t count = node.Little(2);
    node.Skip(uint64_t{2} * storage().addressing.address_size);
    if (expected_level && (level != expected_level || count == 0)) node.Fail("a node is out of place");

    const auto compare = [&](uint64_t entry) {
      const Bytes key = node.rest().subspan((entry * entry_size) + kOriginInKey);
      return Compare(key, origin.size(), [&](size_t axis) { return origin[axis]; });
    };
    const auto entries = std::views::iota(uint64_t{0}, count);
    const uint64_t after =
        std::ranges::partition_point(entries, [&](uint64_t i) { return std::is_lteq(compare(i)); }) - entries.begin();
    if (after == 0 || (level == 0 && std::is_neq(compare(after - 1)))) return std::nullopt;

    node.Skip((after - 1) * entry_size);
    StoredChunk chunk{.range = {.size = node.Little(4)}, .skipped_filters = static_cast<uint32_t>(node.Little(4))};
    node.Skip(KeySize() - kOriginInKey);
    address = chunk.range.offset = node.Address();
    if (level == 0) return chunk;
    expected_level = level - 1;
  }
}

Buffer BTree1Index::ReadNode(uint64_t address) const {
  constexpr uint64_t kUsualEntries = 64;
  constexpr uint8_t kChunkNode = 1;
  const uint64_t header_size = kNodePrefixSize + (uint64_t{2} * storage().addressing.address_size);
  storage().file->CheckRange({address, header_size});
  Buffer bytes =
      ReadBytes({address, std::min(header_size + (kUsualEntries * EntrySize()), storage().file->size() - address)});
  Cursor prefix = Over(bytes.bytes());
  prefix.Expect("TREE");
  if (prefix.Byte() != kChunkNode) prefix.Fail("a node is of the wrong type");
  prefix.Skip(1);
  const uint64_t size = header_size + (prefix.Little(2) * EntrySize());
  if (size > bytes.size()) bytes = ReadBytes({address, size});

  Buffer node;  // Of just the entries in use: an archive keeps one for every variable of every file.
  std::copy_n(bytes.data(), size, node.Reset(size).begin());
  CheckKeys(Over(node.bytes().subspan(header_size)));
  return node;
}

// These nodes have no checksum, and a damaged key would make a chunk read as never written.
void BTree1Index::CheckKeys(Cursor entries) const {
  const Shape& chunk_shape = storage().layout.chunk_shape;
  for (Bytes previous; !entries.rest().empty();) {
    const Bytes key = entries.Take(KeySize()).subspan(kOriginInKey);
    const auto coordinate = [&](size_t axis) { return LoadLittleEndian(key.subspan(8 * axis, 8)); };
    for (size_t axis = 0; axis < chunk_shape.size(); ++axis) {
      if (coordinate(axis) % chunk_shape[axis] != 0 || coordinate(axis) > storage().max_shape[axis]) {
        entries.Fail("a chunk is off the grid");
      }
    }
    if (!previous.empty() && std::is_gteq(Compare(previous, chunk_shape.size(), coordinate))) {
      entries.Fail("its chunks are out of order");
    }
    if (entries.Address() == storage().addressing.base) entries.Fail("an address is zero");
    previous = key;
  }
}

// A record is an entry and then the chunk's position in the grid of chunks.
std::optional<StoredChunk> BTree2Index::Search(const Shape& origin) const {
  if (!tree_) {
    tree_.emplace([this](uint64_t address, uint64_t size, const char*) { return CheckedNode(address, size); },
                  storage().addressing, storage().layout.address);
  }
  const uint64_t position_size = 8 * origin.size();
  if (tree_->record_size() < position_size) throw Error("{} is damaged: its records are too short", kWhat);
  const Bytes record = tree_->Find([&](Bytes candidate) {
    return Compare(candidate.last(position_size), origin.size(),
                   [&](size_t axis) { return origin[axis] / storage().layout.chunk_shape[axis]; });
  });
  return record.empty() ? std::nullopt : ParseEntry(record.first(record.size() - position_size));
}

}  // namespace beacon::hdf5
