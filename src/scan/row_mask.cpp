#include "scan/row_mask.h"

#include <bit>
#include <cstring>

#include "common/checked.h"
#include "common/vectorized.h"

namespace beacon {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr auto kMaskOfByte = [] {
  std::array<uint64_t, 256> masks{};
  for (uint64_t byte = 0; byte < masks.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit) masks[byte] |= ((byte >> bit) & 1U) << (8 * bit);
  }
  return masks;
}();

alignas(64) constexpr auto kOnes = [] {
  std::array<uint8_t, kBatchRows> ones{};
  ones.fill(1);
  return ones;
}();

}  // namespace

const uint8_t* AllRows() { return kOnes.data(); }

const uint8_t* Both(const uint8_t* a, const uint8_t* b, size_t count, RowMask& out) {
  if (a == AllRows() || a == b) return b;
  if (b == AllRows()) return a;
  Vectorized([=, both = out.data()] {
    for (size_t i = 0; i < count; ++i) both[i] = a[i] & b[i];
  });
  return out.data();
}

const uint8_t* OnlyFirst(const uint8_t* a, const uint8_t* b, size_t count, RowMask& out) {
  Vectorized([=, only = out.data()] {
    for (size_t i = 0; i < count; ++i) only[i] = a[i] & (b[i] ^ 1U);
  });
  return out.data();
}

size_t CountRows(const uint8_t* mask, size_t count) {
  if (mask == AllRows()) return count;
  return Vectorized([=] {
    uint16_t rows = 0;
    for (size_t i = 0; i < count; ++i) rows += mask[i];
    return rows;
  });
}

bool AnyRow(const uint8_t* mask, size_t count) { return std::memchr(mask, 1, count) != nullptr; }

size_t ListRows(const uint8_t* mask, size_t count, uint32_t* rows) {
  size_t listed = 0;
  for (uint32_t i = 0; i < count; ++i) {
    rows[listed] = i;
    listed += mask[i];
  }
  return listed;
}

void MaskOfBits(const uint64_t* bits, size_t count, RowMask& out) {
  for (size_t word = 0; word < CeilDivide(count, 64); ++word) {
    const uint64_t set = bits[word];
    uint8_t* rows = &out[64 * word];
    // Missing values come in stretches: land, or the end of a profile.
    if (set == 0 || ~set == 0) {
      std::memset(rows, static_cast<int>(set & 1U), 64);
      continue;
    }
    for (size_t byte = 0; byte < 8; ++byte) std::memcpy(rows + (8 * byte), &kMaskOfByte[(set >> (8 * byte)) & 0xFF], 8);
  }
}

void BitsOfMask(const uint8_t* mask, size_t count, uint64_t* bits) {
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;
  auto* bytes = reinterpret_cast<uint8_t*>(bits);
  for (size_t byte = 0; byte < CeilDivide(count, 8); ++byte) {
    uint64_t rows = 0;
    std::memcpy(&rows, mask + (8 * byte), sizeof(rows));
    bytes[byte] = (rows * kGatherLowBits) >> 56;
  }
}

}  // namespace beacon
