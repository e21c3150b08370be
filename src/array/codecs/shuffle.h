#pragma once

#include <cstddef>

#include "common/buffer.h"

namespace beacon {

// Undoes the shuffle that stores the first bytes of all elements, then the second bytes, and so on. Bytes that do
// not make a whole element follow unchanged. Follows the contract of Codec::decode.
size_t Unshuffle(size_t element_size, Bytes in, MutableBytes out);

}  // namespace beacon
