#pragma once

#include <cstdint>

#include "common/error.h"

// Arithmetic on sizes and offsets that a file supplied.
namespace beacon {

inline uint64_t CheckedAdd(uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw Error("a size or offset is too large ({} + {})", a, b);
  return sum;
}

inline uint64_t CheckedMultiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw Error("a size or offset is too large ({} x {})", a, b);
  return product;
}

constexpr uint64_t CeilDivide(uint64_t a, uint64_t b) { return (a / b) + (a % b != 0 ? 1 : 0); }

}  // namespace beacon
