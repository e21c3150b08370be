#pragma once

#include <map>
#include <utility>

#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

// Where links, attributes and shared messages live once there are many of them.
class FractalHeap {
 public:
  // `source` must outlive this.
  FractalHeap(const Source& source, uint64_t address);

  // The bytes of the object with this ID.
  Bytes Get(Bytes id);

 private:
  Bytes GetManaged(Cursor& id);
  Bytes GetHuge(Cursor& id);
  Bytes DirectBlock(uint64_t address, uint64_t size);
  Bytes ChildAddresses(uint64_t address, uint64_t rows);
  uint64_t BlockPrefixSize() const { return kPrefixSize + source_.addressing.address_size + offset_width_; }

  const Source& source_;
  uint64_t id_size_ = 0;
  bool has_checksums_ = false;
  uint64_t huge_tree_ = kNoAddress;
  uint64_t table_width_ = 0;
  uint64_t first_block_size_ = 0;
  uint64_t largest_direct_block_ = 0;
  size_t offset_width_ = 0;
  size_t length_width_ = 0;
  uint64_t root_ = kNoAddress;
  uint64_t root_rows_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, Bytes> verified_blocks_;  // By address and size.
  std::map<uint64_t, ByteRange> huge_objects_;
};

}  // namespace beacon::hdf5
