#pragma once

#include <cstddef>

#include "common/buffer.h"

namespace beacon {

// Reverses the bytes of each element in place. Elements have 1, 2, 4 or 8 bytes.
void SwapBytes(MutableBytes elements, size_t element_size);

}  // namespace beacon
