#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/buffer.h"

// HDF5's filters that store fewer bits than the type has. `parameters` are the filter's, as the file gives them.
// Both follow the contract of Codec::decode.
namespace beacon {

// Puts back the padding bits of each number, as zeros.
size_t DecodeNbit(std::span<const uint32_t> parameters, Bytes in, MutableBytes out);

// Adds each chunk's minimum back, and divides floats by their decimal scale.
size_t DecodeScaleOffset(std::span<const uint32_t> parameters, Bytes in, MutableBytes out);

}  // namespace beacon
