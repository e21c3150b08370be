#pragma once

#include <cstddef>
#include <cstdint>

#include "cf/encoding.h"

// The vectorised loops behind decode.h, chosen for the processor at run time.
namespace beacon {

// Writes all of `validity`, clearing the bits of NaNs and of encoding.missing. True if it cleared any.
bool MaskMissingElements(const Encoding& encoding, const uint8_t* stored, size_t count, uint64_t* validity);

void UnpackElements(ElementType type, Packing packing, const uint8_t* stored, size_t count, double* values);

}  // namespace beacon
