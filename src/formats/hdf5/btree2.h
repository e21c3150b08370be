#pragma once

#include <compare>
#include <functional>
#include <vector>

#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

// A version 2 B-tree: sorted records of one size, in inner nodes and leaves alike.
class BTree2 {
 public:
  // Gives the `size` bytes at `address`, having verified the checksum after them.
  using Load = std::function<Cursor(uint64_t address, uint64_t size, const char* what)>;

  BTree2(Load load, const Addressing& addressing, uint64_t address);
  BTree2(const Source& source, uint64_t address);

  void ForEach(const std::function<void(Bytes record)>& visit) const;

  // The record for which `compare` gives equal, or no bytes. It orders its argument against the record wanted.
  Bytes Find(const std::function<std::strong_ordering(Bytes record)>& compare) const;

  uint64_t record_size() const { return record_size_; }

 private:
  struct Pointer {
    uint64_t address;
    uint64_t records;
    size_t depth;
  };
  struct Node {
    Bytes records;
    Bytes children;
  };

  Node LoadNode(const Pointer& pointer) const;
  Pointer Child(const Node& node, size_t depth, uint64_t index) const;
  Bytes Record(const Node& node, uint64_t index) const {
    return node.records.subspan(index * record_size_, record_size_);
  }
  void Walk(const Pointer& pointer, const std::function<void(Bytes)>& visit) const;

  Load load_;
  Addressing addressing_;
  uint64_t record_size_ = 0;
  size_t count_width_ = 0;
  std::vector<size_t> pointer_sizes_;  // For the nodes at each depth; leaves are at 0.
  Pointer root_{};
};

}  // namespace beacon::hdf5
