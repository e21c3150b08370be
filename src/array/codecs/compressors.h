#pragma once

#include <cstddef>
#include <cstdint>

#include "common/buffer.h"

// Each function follows the contract of Codec::decode, and may run on many threads at once.
namespace beacon {

// Deflate in the zlib wrapper, whose checksum is verified.
size_t DecodeZlib(Bytes in, MutableBytes out);

// One or more gzip members.
size_t DecodeGzip(Bytes in, MutableBytes out);

size_t DecodeZstd(Bytes in, MutableBytes out);

// For frames that need not state their size. Throws past `limit` bytes.
Buffer DecodeZstdOfUnknownSize(Bytes in, uint64_t limit);

size_t DecodeBlosc(Bytes in, MutableBytes out);

size_t DecodeBzip2(Bytes in, MutableBytes out);

// One LZ4 block, with nothing around it.
size_t DecodeLz4Block(Bytes in, MutableBytes out);

// One LZ4 block after the decoded size in 4 bytes, as numcodecs stores it.
size_t DecodeSizedLz4(Bytes in, MutableBytes out);

// LZ4 blocks in the framing of HDF5's filter 32004.
size_t DecodeHdf5Lz4(Bytes in, MutableBytes out);

size_t DecodeLzf(Bytes in, MutableBytes out);

struct SzipOptions {
  uint32_t mask = 0;
  uint32_t pixels_per_block = 0;
  uint32_t bits_per_pixel = 0;
  uint32_t pixels_per_scanline = 0;
};

// Szip after the decoded size in 4 bytes, as HDF5 stores it.
size_t DecodeSzip(const SzipOptions& options, Bytes in, MutableBytes out);

}  // namespace beacon
