#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "cf/encoding.h"
#include "common/vectorized.h"

// The inner loops of reductions, over at most one batch. Rows whose `keep` is 0 may hold anything, so they are
// selected away and never multiplied away. Each load is unconditional, or the compiler would not vectorise it.
namespace beacon::loops {

// Exact for integers.
template <typename T>
auto Total(const T* values, const uint8_t* keep, size_t count) {
  using Integer = std::conditional_t<sizeof(T) <= 2, int32_t, int64_t>;
  using Sum = std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 4, Integer, double>;
  return Vectorized([=] {
    Sum sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; ++i) {
      const T value = values[i];
      const T kept = keep[i] != 0 ? value : T{0};
      sum += static_cast<Sum>(kept);
    }
    return sum;
  });
}

inline double SquaredDistances(const double* values, const uint8_t* keep, size_t count, double mean) {
  return Vectorized([=] {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; ++i) {
      const double distance = values[i] - mean;
      sum += keep[i] != 0 ? distance * distance : 0;
    }
    return sum;
  });
}

template <typename Integer>
std::pair<Integer, Integer> Extremes(const Integer* values, const uint8_t* keep, size_t count) {
  return Vectorized([=] {
    constexpr Integer kLowest = std::numeric_limits<Integer>::min();
    constexpr Integer kHighest = std::numeric_limits<Integer>::max();
    Integer low = kHighest;
    Integer high = kLowest;
    for (size_t i = 0; i < count; ++i) {
      const auto kept = static_cast<Integer>(-static_cast<Integer>(keep[i]));
      low = std::min(low, static_cast<Integer>((values[i] & kept) | (kHighest & ~kept)));
      high = std::max(high, static_cast<Integer>((values[i] & kept) | (kLowest & ~kept)));
    }
    return std::pair(low, high);
  });
}

template <typename Count>
void CountEach(const uint8_t* keep, size_t count, Count repeat, Count* counts) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) counts[i] += repeat & -static_cast<Count>(keep[i]);
  });
}

inline void FlagEach(const uint8_t* keep, size_t count, uint8_t* flags) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) flags[i] |= keep[i];
  });
}

template <typename T>
void SumEach(const T* values, const uint8_t* keep, size_t count, Packing packing, double* sums) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      const double value = (static_cast<double>(values[i]) * packing.scale) + packing.offset;
      sums[i] += keep[i] != 0 ? value : 0;
    }
  });
}

template <typename T>
void SumEachStored(const T* values, const uint8_t* keep, size_t count, int32_t* sums) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) sums[i] += static_cast<T>(values[i] & -static_cast<T>(keep[i]));
  });
}

template <typename T, typename Combine>
void CombineEach(const T* values, size_t count, Combine combine, T* results) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) results[i] = static_cast<T>(combine(results[i], values[i]));
  });
}

template <bool kMax>
void ExtremeEach(const int64_t* values, const uint8_t* keep, size_t count, int64_t* extremes) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      const int64_t old = extremes[i];
      const int64_t best = kMax ? std::max(old, values[i]) : std::min(old, values[i]);
      extremes[i] = keep[i] != 0 ? best : old;
    }
  });
}

// Chan's update of a mean and a sum of squared distances by `weight` more values whose mean is `value`.
inline void UpdateMoments(double value, double weight, double& count, double& mean, double& squares) {
  const double distance = value - mean;
  const double share = weight / std::max(count + weight, 1.0);
  mean += distance * share;
  squares += distance * (distance * (count * share));
  count += weight;
}

inline void MomentsEach(const double* values, const uint8_t* keep, size_t count, double repeat, double* weights,
                        double* means, double* squares) {
  Vectorized([=] {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      const double value = values[i];
      const double mean = means[i];
      UpdateMoments(keep[i] != 0 ? value : mean, keep[i] != 0 ? repeat : 0, weights[i], means[i], squares[i]);
    }
  });
}

}  // namespace beacon::loops
