#pragma once

#include "array/array.h"
#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

inline constexpr uint64_t kUnlimited = kNoAddress;

struct Dataspace {
  Shape shape;
  Shape max_shape;       // The extents that it may grow to, or kUnlimited.
  bool is_null = false;  // Without even the one element of a scalar.

  uint64_t cells() const { return is_null ? 0 : CellCount(shape); }
};

Dataspace ParseDataspace(const Source& source, Bytes message);

}  // namespace beacon::hdf5
