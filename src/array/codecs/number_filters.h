#pragma once

#include <cstddef>
#include <cstdint>

#include "common/buffer.h"

// The filters of numcodecs, with NumPy's arithmetic. Each follows the contract of Codec::decode.
namespace beacon {

struct NumberFormat {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };

  Kind kind = Kind::kUnsigned;
  size_t size = 1;  // 1 (not for a float), 2, 4 or 8.
  bool is_big_endian = false;
};

struct NumberCast {
  NumberFormat from;
  NumberFormat to;
};

// Integers wrap around; a float that no integer can hold becomes 0.
size_t CastNumbers(NumberCast cast, Bytes in, MutableBytes out);

// Running sums.
size_t DecodeDelta(NumberCast cast, Bytes in, MutableBytes out);

// stored / scale + offset.
size_t DecodeFixedScaleOffset(NumberCast cast, double scale, double offset, Bytes in, MutableBytes out);

// One byte for each bit, highest first, after a byte that counts the bits of padding.
size_t DecodePackedBits(Bytes in, MutableBytes out);

}  // namespace beacon
