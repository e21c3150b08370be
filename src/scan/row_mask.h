#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// A mask has one byte, 0 or 1, for each row of a batch.
namespace beacon {

inline constexpr size_t kBatchRows = 2048;

template <typename T>
struct alignas(64) BatchOf : std::array<T, kBatchRows> {
  BatchOf() : std::array<T, kBatchRows>{} {}
};

using RowMask = BatchOf<uint8_t>;

// The mask of ones. Functions recognise it by its address, and save the work.
const uint8_t* AllRows();

// The result is in `out` unless it is one of the arguments. `out` may be either of them.
const uint8_t* Both(const uint8_t* a, const uint8_t* b, size_t count, RowMask& out);
const uint8_t* OnlyFirst(const uint8_t* a, const uint8_t* b, size_t count, RowMask& out);

size_t CountRows(const uint8_t* mask, size_t count);
bool AnyRow(const uint8_t* mask, size_t count);

// Writes the numbers of the rows that are set, and returns how many there are.
size_t ListRows(const uint8_t* mask, size_t count, uint32_t* rows);

// To and from words of one bit a row.
void MaskOfBits(const uint64_t* bits, size_t count, RowMask& out);
void BitsOfMask(const uint8_t* mask, size_t count, uint64_t* bits);

}  // namespace beacon
