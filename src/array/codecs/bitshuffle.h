#pragma once

#include <cstddef>
#include <cstdint>

#include "common/buffer.h"

namespace beacon {

struct BitshuffleOptions {
  uint32_t element_size = 0;
  uint32_t block_elements = 0;                                 // 0 for the default. Compressed chunks state their own.
  size_t (*decompress)(Bytes in, MutableBytes out) = nullptr;  // Of one block, if the blocks are compressed.
};

// HDF5's filter 32008, which transposes the bits of each block of elements. Follows the contract of Codec::decode.
size_t DecodeBitshuffle(const BitshuffleOptions& options, Bytes in, MutableBytes out);

}  // namespace beacon
