#include "formats/hdf5/chunk_lists.h"

#include <algorithm>

#include "formats/hdf5/dataspace.h"

namespace beacon::hdf5 {
namespace {

bool IsPageWritten(Bytes bitmap, uint64_t page) { return HasBit(bitmap[page / 8], static_cast<int>(7 - (page % 8))); }

uint64_t TakePowerOfTwo(Cursor& fields) {
  constexpr uint8_t kMostBits = 32;
  const uint8_t bits = fields.Byte();
  if (bits > kMostBits) fields.Fail("its pages are too large");
  return uint64_t{1} << bits;
}

uint64_t AddressAt(Cursor addresses, uint64_t index) {
  addresses.Skip(index * addresses.addressing().address_size);
  return addresses.Address();
}

}  // namespace

std::optional<StoredChunk> ImplicitIndex::Search(const Shape& origin) const {
  const Layout& layout = storage().layout;
  const uint64_t number = ChunkNumber(origin);
  if (layout.index == IndexType::kSingle && number != 0) throw Error("{} is damaged: it has only one chunk", kWhat);
  return StoredChunk{.range = {.offset = CheckedAdd(layout.address, CheckedMultiply(number, storage().chunk_bytes)),
                               .size = layout.size.value_or(storage().chunk_bytes)},
                     .skipped_filters = layout.single_chunk_skipped_filters};
}

Cursor EntryArrayIndex::Block(uint64_t address, std::string_view signature, uint64_t size) const {
  Cursor block = CheckedNode(address, CheckedAdd(BlockPrefixSize(), size));
  block.ExpectPrefix(signature);
  block.Skip(BlockPrefixSize() - kPrefixSize);
  return block;
}

std::optional<StoredChunk> EntryArrayIndex::EntryAt(Cursor entries, uint64_t entry_size, uint64_t index) const {
  entries.Skip(index * entry_size);
  return ParseEntry(entries.Take(entry_size));
}

std::optional<StoredChunk> EntryArrayIndex::PagedEntry(uint64_t first_page, const Entries& entries,
                                                       uint64_t index) const {
  const uint64_t page = index / entries.page_entries;
  const uint64_t page_size = (entries.page_entries * entries.entry_size) + kChecksumSize;
  const uint64_t count = std::min(entries.page_entries, entries.count - (page * entries.page_entries));
  const Cursor node = CheckedNode(CheckedAdd(first_page, CheckedMultiply(page, page_size)), count * entries.entry_size);
  return EntryAt(node, entries.entry_size, index % entries.page_entries);
}

std::optional<StoredChunk> FixedArrayIndex::Search(const Shape& origin) const {
  const Addressing& addressing = storage().addressing;
  Cursor header =
      CheckedNode(storage().layout.address, kPrefixSize + 3 + addressing.length_size + addressing.address_size);
  header.ExpectPrefix("FAHD");
  header.Skip(1);
  Entries entries{.entry_size = header.Byte(), .page_entries = TakePowerOfTwo(header)};
  entries.count = header.Length();
  const uint64_t address = header.Address();
  const uint64_t index = ChunkNumber(origin);
  if (index >= entries.count) header.Fail("it has too few entries");
  if (address == kNoAddress) return std::nullopt;
  if (!entries.is_paged()) {
    return EntryAt(Block(address, "FADB", entries.count * entries.entry_size), entries.entry_size, index);
  }
  const uint64_t bitmap_size = CeilDivide(entries.pages(), 8);
  if (!IsPageWritten(Block(address, "FADB", bitmap_size).Take(bitmap_size), index / entries.page_entries)) {
    return std::nullopt;
  }
  return PagedEntry(address + BlockPrefixSize() + bitmap_size + kChecksumSize, entries, index);
}

// The first entries are in the index block. The rest are in levels: level n has 2^floor(n/2) data blocks of
// 2^ceil(n/2) times the smallest size. The index block points to the data blocks of the first levels, and to one
// secondary block for each later level.
struct ExtensibleArrayIndex::Header {
  uint64_t entry_size = 0;
  uint64_t index_bits = 0;
  uint64_t direct_entries = 0;
  uint64_t smallest_block = 0;
  uint64_t fewest_secondary_blocks = 0;  // The data blocks of the first level that has a secondary block.
  uint64_t page_entries = 0;
  uint64_t written = 0;  // One more than the highest index in use.
  uint64_t index_block = kNoAddress;

  uint64_t levels() const { return 1 + index_bits - Log2(smallest_block); }
  uint64_t direct_levels() const { return 2 * Log2(fewest_secondary_blocks); }
  uint64_t direct_blocks() const { return 2 * (fewest_secondary_blocks - 1); }
};

ExtensibleArrayIndex::Header ExtensibleArrayIndex::ReadHeader() const {
  constexpr uint64_t kMostIndexBits = 62;
  const uint64_t length_size = storage().addressing.length_size;
  Cursor fields =
      CheckedNode(storage().layout.address, kPrefixSize + 7 + (6 * length_size) + storage().addressing.address_size);
  fields.ExpectPrefix("EAHD");
  fields.Skip(1);
  Header header{.entry_size = fields.Byte(),
                .index_bits = fields.Byte(),
                .direct_entries = fields.Byte(),
                .smallest_block = fields.Byte(),
                .fewest_secondary_blocks = fields.Byte(),
                .page_entries = TakePowerOfTwo(fields)};
  fields.Skip(4 * length_size);  // Statistics.
  header.written = fields.Length();
  fields.Skip(length_size);
  header.index_block = fields.Address();
  if (!std::has_single_bit(header.smallest_block) || !std::has_single_bit(header.fewest_secondary_blocks) ||
      header.index_bits > kMostIndexBits || header.index_bits < Log2(header.smallest_block) ||
      header.levels() < header.direct_levels() || header.written > uint64_t{1} << header.index_bits) {
    fields.Fail("its blocks cannot have those sizes");
  }
  return header;
}

std::optional<StoredChunk> ExtensibleArrayIndex::Search(const Shape& origin) const {
  const Header header = ReadHeader();
  const Shape& max_shape = storage().max_shape;
  const size_t unlimited_axis = std::ranges::find(max_shape, kUnlimited) - max_shape.begin();
  if (unlimited_axis == max_shape.size()) throw Error("{} is damaged: it needs an unlimited axis", kWhat);
  const uint64_t index = ChunkNumber(origin, unlimited_axis);
  if (index >= header.written || header.index_block == kNoAddress) return std::nullopt;

  const uint64_t entry_bytes = header.direct_entries * header.entry_size;
  const uint64_t addresses = header.direct_blocks() + header.levels() - header.direct_levels();
  Cursor block = Block(header.index_block, "EAIB", entry_bytes + (addresses * storage().addressing.address_size));
  if (index < header.direct_entries) return EntryAt(block, header.entry_size, index);
  block.Skip(entry_bytes);
  return SearchLevels(header, block, index - header.direct_entries);
}

std::optional<StoredChunk> ExtensibleArrayIndex::SearchLevels(const Header& header, Cursor addresses,
                                                              uint64_t index) const {
  const auto blocks_in = [](uint64_t level) { return uint64_t{1} << (level / 2); };
  const uint64_t level = Log2((index / header.smallest_block) + 1);
  const Entries entries{.count = header.smallest_block << ((level + 1) / 2),
                        .entry_size = header.entry_size,
                        .page_entries = header.page_entries};
  index -= header.smallest_block * ((uint64_t{1} << level) - 1);
  uint64_t block = index / entries.count;
  index %= entries.count;
  const uint64_t offset_size = CeilDivide(header.index_bits, 8);  // Each block states its first index.

  if (level < header.direct_levels()) {
    for (uint64_t earlier = 0; earlier < level; ++earlier) block += blocks_in(earlier);
  } else {
    const uint64_t secondary = AddressAt(addresses, header.direct_blocks() + level - header.direct_levels());
    if (secondary == kNoAddress) return std::nullopt;
    const uint64_t bitmap_size = entries.is_paged() ? blocks_in(level) * CeilDivide(entries.pages(), 8) : 0;
    addresses =
        Block(secondary, "EASB", offset_size + bitmap_size + (blocks_in(level) * storage().addressing.address_size));
    addresses.Skip(offset_size);
    const Bytes bitmap = addresses.Take(bitmap_size);
    const uint64_t page = (block * entries.pages()) + (index / entries.page_entries);
    if (entries.is_paged() && !IsPageWritten(bitmap, page)) return std::nullopt;
  }

  const uint64_t address = AddressAt(addresses, block);
  if (address == kNoAddress) return std::nullopt;
  if (entries.is_paged())
    return PagedEntry(CheckedAdd(address, BlockPrefixSize() + offset_size + kChecksumSize), entries, index);
  Cursor data = Block(address, "EADB", offset_size + (entries.count * entries.entry_size));
  data.Skip(offset_size);
  return EntryAt(data, entries.entry_size, index);
}

}  // namespace beacon::hdf5
