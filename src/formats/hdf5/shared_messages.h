#pragma once

#include <map>

#include "formats/hdf5/fractal_heap.h"
#include "formats/hdf5/object_header.h"

namespace beacon::hdf5 {

// Finds the messages that are stored once for many objects: in a named type's header, or in a heap of the file.
class SharedMessages {
 public:
  // `extension` is the superblock's, or kNoAddress. `source` must outlive this.
  SharedMessages(const Source& source, uint64_t extension) : source_(source), extension_(extension) {}

  // The body of `message`, wherever it is.
  Bytes Body(const Message& message) { return message.is_shared ? Follow(message.type, message.body) : message.body; }

  // The body that the body of a shared message points to.
  Bytes Follow(MessageType type, Bytes pointer);

  Bytes FromHeap(MessageType type, Bytes id);

 private:
  uint64_t FindHeap(MessageType type) const;

  const Source& source_;
  uint64_t extension_;
  std::map<MessageType, FractalHeap> heaps_;
};

}  // namespace beacon::hdf5
