#pragma once

#include <functional>
#include <map>
#include <vector>

#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

// The collections that hold variable-length values, each read when it is first needed. For one thread.
class GlobalHeap {
 public:
  // Gives bytes that stay valid for as long as the values are used.
  using Load = std::function<Bytes(ByteRange range)>;

  GlobalHeap(Load load, const Addressing& addressing, uint64_t file_size)
      : load_(std::move(load)), addressing_(addressing), unread_(file_size) {}

  // The items that a variable-length element (their number, a collection and an index) points to.
  Bytes Get(Bytes element, size_t item_size);

 private:
  struct Object {
    uint64_t index;
    Bytes bytes;
  };

  std::vector<Object> ReadCollection(uint64_t address);

  Load load_;
  Addressing addressing_;
  uint64_t unread_;  // Collections do not overlap, so together they are no larger than the file.
  std::map<uint64_t, std::vector<Object>> collections_;  // By address; each is sorted by index.
};

}  // namespace beacon::hdf5
