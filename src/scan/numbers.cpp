#include "scan/numbers.h"

#include <functional>

#include "cf/decode_kernels.h"
#include "common/vectorized.h"

namespace beacon {
namespace {

template <typename Operation>
void CalculateRows(Operation operation, const double* a, const double* b, size_t count, double* out) {
  Vectorized([=] {
    for (size_t i = 0; i < count; ++i) out[i] = operation(a[i], b[i]);
  });
}

template <typename Test>
void CompareRows(Test test, const double* a, const double* b, const uint8_t* mask, size_t count, uint8_t* out) {
  Vectorized([=] {
    for (size_t i = 0; i < count; ++i) out[i] = mask[i] & static_cast<uint8_t>(test(a[i], b[i]));
  });
}

}  // namespace

const double* AsDoubles(const Numbers& numbers, size_t count, BatchOf<double>& scratch) {
  if (numbers.type == ElementType::kFloat64 && numbers.packing == nullptr) return numbers.as<double>();
  constexpr Packing kUnchanged{.scale = 1, .offset = -0.0};  // Adding +0 would turn -0 into +0.
  UnpackElements(numbers.type, numbers.packing != nullptr ? *numbers.packing : kUnchanged, numbers.data, count,
                 scratch.data());
  return scratch.data();
}

void Calculate(Arithmetic operation, const double* a, const double* b, size_t count, double* out) {
  if (operation == Arithmetic::kAdd) CalculateRows(std::plus(), a, b, count, out);
  if (operation == Arithmetic::kSubtract) CalculateRows(std::minus(), a, b, count, out);
  if (operation == Arithmetic::kMultiply) CalculateRows(std::multiplies(), a, b, count, out);
  if (operation == Arithmetic::kDivide) CalculateRows(std::divides(), a, b, count, out);
}

bool SquareRoot(const double* values, const uint8_t* mask, size_t count, double* out) {
  return Vectorized([=] {
    uint8_t negative = 0;
    for (size_t i = 0; i < count; ++i) negative |= mask[i] & static_cast<uint8_t>(values[i] < 0);
    for (size_t i = 0; i < count; ++i) out[i] = std::sqrt(values[i]);
    return negative == 0;
  });
}

void RoundToFloat(double* values, size_t count) {
  Vectorized([=] {
    for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(values[i]);
  });
}

void Compare(Comparison comparison, const double* a, const double* b, const uint8_t* mask, size_t count, uint8_t* out) {
  const auto differ = [](double x, double y) { return SqlLess(x, y) != SqlLess(y, x); };
  if (comparison == Comparison::kEqual) CompareRows(std::not_fn(differ), a, b, mask, count, out);
  if (comparison == Comparison::kNotEqual) CompareRows(differ, a, b, mask, count, out);
  if (comparison == Comparison::kLess)
    CompareRows([](double x, double y) { return SqlLess(x, y); }, a, b, mask, count, out);
  if (comparison == Comparison::kLessOrEqual) {
    CompareRows([](double x, double y) { return !SqlLess(y, x); }, a, b, mask, count, out);
  }
}

void CopyRows(const double* values, const uint8_t* present, const uint8_t* mask, size_t count, double* out,
              uint8_t* out_present) {
  Vectorized([=] {
    for (size_t i = 0; i < count; ++i) {
      const double value = values[i];
      const double old = out[i];
      out[i] = mask[i] != 0 ? value : old;
    }
    for (size_t i = 0; i < count; ++i) out_present[i] = (mask[i] & present[i]) | ((mask[i] ^ 1U) & out_present[i]);
  });
}

}  // namespace beacon
