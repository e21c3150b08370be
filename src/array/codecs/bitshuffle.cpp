#include "array/codecs/bitshuffle.h"

#include <algorithm>
#include <cstring>

#include "array/codecs/byte_reader.h"
#include "array/codecs/pipeline.h"
#include "array/codecs/shuffle.h"

namespace beacon {
namespace {

// Transposes a matrix of 8 by 8 bits, a row in each byte, by swapping ever larger squares across the diagonal.
uint64_t TransposeBits(uint64_t matrix) {
  const auto swap = [&](int distance, uint64_t mask) {
    const uint64_t difference = (matrix ^ (matrix >> distance)) & mask;
    matrix ^= difference | (difference << distance);
  };
  swap(7, 0x00AA00AA00AA00AA);
  swap(14, 0x0000CCCC0000CCCC);
  swap(28, 0x00000000F0F0F0F0);
  return matrix;
}

// Turns each 8 planes of bits into one plane of `count` bytes.
void MergeBitPlanes(Bytes in, size_t count, MutableBytes out) {
  const size_t row = count / 8;
  for (size_t plane = 0; plane < in.size(); plane += count) {
    for (size_t column = 0; column < row; ++column) {
      uint64_t matrix = 0;
      for (size_t bit = 0; bit < 8; ++bit) matrix |= uint64_t{in[plane + (bit * row) + column]} << (8 * bit);
      matrix = TransposeBits(matrix);
      std::memcpy(&out[plane + (8 * column)], &matrix, sizeof(matrix));
    }
  }
}

size_t DefaultBlockElements(size_t element_size) {
  constexpr size_t kTargetBytes = 8192;
  constexpr size_t kFewest = 128;
  return std::max(kTargetBytes / element_size / 8 * 8, kFewest);
}

}  // namespace

size_t DecodeBitshuffle(const BitshuffleOptions& options, Bytes in, MutableBytes out) {
  ByteReader reader(in, "the bitshuffle chunk");
  const size_t element_size = options.element_size;
  if (element_size == 0) reader.Fail("its elements have no size");
  const bool is_compressed = options.decompress != nullptr;
  out = ClaimOutput(out, is_compressed ? reader.Big(8) : in.size());
  size_t block_elements = is_compressed ? reader.Big(4) / element_size : options.block_elements;
  if (block_elements == 0) block_elements = DefaultBlockElements(element_size);
  if (block_elements % 8 != 0) reader.Fail("its blocks are not a multiple of 8 elements");

  Buffer byte_planes;
  MutableBytes rest = out;
  while (const size_t count = std::min(block_elements, rest.size() / element_size / 8 * 8)) {
    const MutableBytes block = rest.first(count * element_size);
    Bytes bit_planes = block;
    if (!is_compressed) {
      bit_planes = reader.Take(block.size());
    } else if (options.decompress(reader.Take(reader.Big(4)), block) != block.size()) {
      reader.Fail("a block is too short");
    }
    MergeBitPlanes(bit_planes, count, byte_planes.Reset(block.size()));
    Unshuffle(element_size, byte_planes.bytes(), block);
    rest = rest.subspan(block.size());
  }
  // Fewer than 8 elements are left, and they are stored as they are.
  CopyBytes(reader.Take(rest.size()), rest);
  return out.size();
}

}  // namespace beacon
