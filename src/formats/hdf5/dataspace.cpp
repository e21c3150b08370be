#include "formats/hdf5/dataspace.h"

namespace beacon::hdf5 {

Dataspace ParseDataspace(const Source& source, Bytes message) {
  constexpr uint8_t kNull = 2;
  Cursor fields = source.Over(message, "a dataspace");
  const uint8_t version = fields.Version(1, 2);
  const size_t rank = fields.Byte();
  const bool has_max_shape = HasBit(fields.Byte(), 0);
  Dataspace space{.is_null = fields.Byte() == kNull && version == 2};
  if (version == 1) fields.Skip(4);
  if (rank > kMaxRank) fields.Fail(std::format("it has {} dimensions", rank));
  space.shape.resize(rank);
  for (uint64_t& extent : space.shape) extent = fields.Length();
  space.max_shape = space.shape;
  for (size_t axis = 0; has_max_shape && axis < rank; ++axis) {
    space.max_shape[axis] = fields.Widened(source.addressing.length_size);
    if (space.shape[axis] > space.max_shape[axis]) fields.Fail("it is larger than its own limit");
  }
  return space;
}

}  // namespace beacon::hdf5
