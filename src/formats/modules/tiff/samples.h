#pragma once

#include <cstdint>

#include "common/buffer.h"
#include "formats/modules/tiff/layout.h"

// The steps from decompressed rows to numbers.
namespace beacon::tiff {

// Undoes the byte order and the predictor of rows that are `width` pixels wide, as libtiff's decoders do.
void RestoreRows(const Layout& layout, uint64_t width, MutableBytes rows, Buffer& scratch);

// Widens the samples of packed rows to the layout's type.
void UnpackRows(const Layout& layout, uint64_t width, Bytes rows, Buffer& out);

// The nearest number that a float of 16, 24 or 32 bits can hold, range aside.
double RoundToFloatBits(double number, uint16_t bits);

}  // namespace beacon::tiff
