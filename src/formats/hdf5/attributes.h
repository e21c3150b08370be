#pragma once

#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "formats/hdf5/datatype.h"
#include "formats/hdf5/global_heap.h"
#include "formats/hdf5/shared_messages.h"

namespace beacon::hdf5 {

struct StoredAttribute {
  std::string_view name;
  Datatype type;
  Bytes records;
  uint64_t creation_order = 0;
};

// In the order of creation if the object tracks it.
std::vector<StoredAttribute> ReadAttributes(const Source& source, SharedMessages& shared, const ObjectHeader& header);

const StoredAttribute* FindStored(const std::vector<StoredAttribute>& attributes, std::string_view name);

// Gives the values of attributes.
class AttributeDecoder {
 public:
  // `source` must outlive this.
  explicit AttributeDecoder(const Source& source);

  // The values, in C order, of one readable field of `stored`. The result has no name.
  Attribute Decode(const StoredAttribute& stored, const Field& field);

  // The addresses of the objects that each element refers to. Empty unless the elements are lists of references.
  std::vector<std::vector<uint64_t>> DecodeReferenceLists(const StoredAttribute& stored);

 private:
  const Source& source_;
  GlobalHeap heap_;
};

}  // namespace beacon::hdf5
