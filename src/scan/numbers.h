#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "cf/encoding.h"
#include "scan/row_mask.h"

// Arithmetic on a batch of numbers. Every row is computed, so rows that are absent may hold anything.
namespace beacon {

struct Numbers {
  ElementType type = ElementType::kFloat64;
  const uint8_t* data = nullptr;
  const uint8_t* present = AllRows();
  const Packing* packing = nullptr;  // If set, the data are still to be unpacked.

  template <typename T>
  const T* as() const {
    return reinterpret_cast<const T*>(data);
  }
  static Numbers Of(const double* values, const uint8_t* present) {
    return {.data = reinterpret_cast<const uint8_t*>(values), .present = present};
  }
};

// The values; in `scratch` unless they are doubles already.
const double* AsDoubles(const Numbers& numbers, size_t count, BatchOf<double>& scratch);

enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide };
enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kLessOrEqual };

// SQL's order: NaN equals itself and is above every number.
inline bool SqlLess(double a, double b) { return !std::isnan(a) & !(a >= b); }  // NOLINT(*-implicit-bool-conversion)

void Calculate(Arithmetic operation, const double* a, const double* b, size_t count, double* out);

// False if one of the rows in `mask` is negative.
bool SquareRoot(const double* values, const uint8_t* mask, size_t count, double* out);

// One of these operations on two floats, done in double and then rounded, gives exactly the float result.
void RoundToFloat(double* values, size_t count);

// Sets the rows of `mask` for which the comparison holds.
void Compare(Comparison comparison, const double* a, const double* b, const uint8_t* mask, size_t count, uint8_t* out);

// Copies the rows in `mask`, and whether they are present.
void CopyRows(const double* values, const uint8_t* present, const uint8_t* mask, size_t count, double* out,
              uint8_t* out_present);

}  // namespace beacon
