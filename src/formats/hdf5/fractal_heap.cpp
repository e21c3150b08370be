#include "formats/hdf5/fractal_heap.h"

#include <algorithm>
#include <vector>

#include "formats/hdf5/btree2.h"

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "a fractal heap";

}  // namespace

FractalHeap::FractalHeap(const Source& source, uint64_t address) : source_(source) {
  const uint64_t address_size = source.addressing.address_size;
  const uint64_t length_size = source.addressing.length_size;
  Cursor start = source.At(address, kPrefixSize + 4, kWhat);
  start.ExpectPrefix("FRHP");
  id_size_ = start.Little(2);
  if (start.Little(2) != 0) throw Error("groups whose links are compressed are not supported");

  Cursor header = source.Checked(address, 22 + (12 * length_size) + (3 * address_size), kWhat);
  header.Skip(kPrefixSize + 4);
  has_checksums_ = HasBit(header.Byte(), 1);
  const uint64_t largest_managed_object = header.Little(4);
  header.Skip(length_size);
  huge_tree_ = header.Address();
  header.Skip((9 * length_size) + address_size);  // Free space and statistics.
  table_width_ = header.Little(2);
  first_block_size_ = header.Length();
  largest_direct_block_ = header.Length();
  const uint64_t offset_bits = header.Little(2);
  header.Skip(2);
  root_ = header.Address();
  root_rows_ = header.Little(2);
  if (!std::has_single_bit(table_width_) || !std::has_single_bit(first_block_size_) ||
      largest_direct_block_ < first_block_size_ || Log2(largest_direct_block_) > 32 || offset_bits > 64) {
    header.Fail("its blocks cannot have those sizes");
  }
  offset_width_ = CeilDivide(offset_bits, 8);
  length_width_ = std::min(CeilDivide(Log2(largest_direct_block_), 8), WidthOf(largest_managed_object));
}

Bytes FractalHeap::Get(Bytes id) {
  enum Kind : uint8_t { kManaged, kHuge, kTiny };
  constexpr uint64_t kLongestShortId = 18;
  Cursor fields = source_.Over(id, kWhat);
  const uint8_t first = fields.Byte();
  switch (first >> 4) {
    case kManaged:
      return GetManaged(fields);
    case kHuge:
      return GetHuge(fields);
    case kTiny: {
      uint64_t size = first & 0xf;
      if (id_size_ > kLongestShortId) size = (size << 8) | fields.Byte();
      return fields.Take(size + 1);
    }
    default:
      fields.Fail("an ID is of no known kind");
  }
}

// An indirect block is a table of child blocks. Those in the first two rows have the first size, and each later row
// doubles it. Children above the largest direct size are tables themselves.
Bytes FractalHeap::GetManaged(Cursor& id) {
  uint64_t offset = id.Little(offset_width_);
  const uint64_t size = id.Little(length_width_);
  const uint64_t first_row_span = table_width_ * first_block_size_;
  uint64_t address = root_;
  uint64_t block_size = first_block_size_;
  for (uint64_t rows = root_rows_; rows > 0;) {
    const uint64_t row = std::bit_width(offset / first_row_span);
    if (row >= rows) id.Fail("an object lies outside it");
    block_size = row == 0 ? first_block_size_ : first_block_size_ << (row - 1);
    if (row > 0) offset -= table_width_ * block_size;
    Cursor children = source_.Over(ChildAddresses(address, rows), kWhat);
    children.Skip(((row * table_width_) + (offset / block_size)) * source_.addressing.address_size);
    address = children.Address();
    offset %= block_size;
    rows = block_size > largest_direct_block_ ? std::bit_width(block_size / first_row_span) : 0;
  }
  source_.reader.Charge(size);
  Cursor block = source_.Over(DirectBlock(address, block_size), kWhat);
  block.Skip(offset);
  return block.Take(size);
}

Bytes FractalHeap::ChildAddresses(uint64_t address, uint64_t rows) {
  const uint64_t size = BlockPrefixSize() + (rows * table_width_ * source_.addressing.address_size);
  Bytes& bytes = verified_blocks_[{address, size}];
  if (bytes.empty()) {
    Cursor block = source_.Checked(address, size, kWhat);
    bytes = block.rest();
    block.ExpectPrefix("FHIB");
  }
  return bytes.subspan(BlockPrefixSize());
}

Bytes FractalHeap::DirectBlock(uint64_t address, uint64_t size) {
  Bytes& bytes = verified_blocks_[{address, size}];
  if (!bytes.empty()) return bytes;
  Cursor block = source_.At(address, size, kWhat);
  bytes = block.rest();
  block.ExpectPrefix("FHDB");
  if (has_checksums_) {
    // The checksum is in the prefix, and covers the whole block with itself as zeros.
    block.Skip(BlockPrefixSize() - kPrefixSize);
    const uint64_t checksum = block.Little(kChecksumSize);
    std::vector<uint8_t> copy(bytes.begin(), bytes.end());
    std::fill_n(&copy[BlockPrefixSize()], kChecksumSize, 0);
    if (!MatchesChecksum(checksum, copy)) block.Fail("its checksum is wrong");
  }
  return bytes;
}

Bytes FractalHeap::GetHuge(Cursor& id) {
  const auto take_range = [](Cursor& fields) { return ByteRange{.offset = fields.Address(), .size = fields.Length()}; };
  ByteRange range;
  if (id_size_ > uint64_t{source_.addressing.address_size} + source_.addressing.length_size) {
    range = take_range(id);
  } else {
    if (huge_objects_.empty()) {
      BTree2(source_, huge_tree_).ForEach([&](Bytes record) {
        Cursor fields = source_.Over(record, kWhat);
        const ByteRange place = take_range(fields);
        huge_objects_[fields.Length()] = place;
      });
    }
    const auto found = huge_objects_.find(id.Little(std::min<uint64_t>(id_size_ - 1, 8)));
    if (found == huge_objects_.end()) id.Fail("a large object is missing");
    range = found->second;
  }
  return source_.reader.Read(range.offset, range.size);
}

}  // namespace beacon::hdf5
