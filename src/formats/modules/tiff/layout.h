#pragma once

#include <cstdint>

#include "array/element_type.h"
#include "common/checked.h"
#include "formats/modules/tiff/handle.h"

namespace beacon::tiff {

enum class Decoder : uint8_t {
  kNone,
  kDeflate,
  kZstd,
  kLibtiff,
  kLibtiffColours,  // Subsampled or logarithmic colours, which become 8-bit RGBA.
};

// How an image is stored. A chunk is a strip or a tile; a plane is the chunks of one band, or of all if interleaved.
struct Layout {
  // Throws for what cannot be read.
  explicit Layout(const Handle& handle);

  uint64_t RowBytes(uint64_t pixels) const { return CeilDivide(pixels * samples * bits, 8); }
  uint64_t pixel_size() const { return samples * ElementSize(type); }
  uint64_t chunks_across() const { return CeilDivide(width, chunk_width); }
  uint64_t chunks_in_plane() const { return chunks_across() * CeilDivide(height, chunk_height); }
  // Whether the samples have fewer bits than their type.
  bool is_packed() const { return bits != 8 * ElementSize(type); }

  uint64_t width;
  uint64_t height;
  bool is_tiled;
  uint64_t chunk_width;
  uint64_t chunk_height;  // May be far more than the image has.
  uint16_t bands;
  uint16_t planes = 1;
  uint16_t samples;  // In one decoded pixel of a plane.
  uint16_t bits;
  ElementType type = ElementType::kUInt8;
  uint16_t compression;
  uint16_t photometric;
  uint16_t predictor = PREDICTOR_NONE;  // Only what is left for us to undo.
  bool is_byte_swapped;
  bool is_bit_reversed;
  Decoder decoder = Decoder::kLibtiff;
};

}  // namespace beacon::tiff
