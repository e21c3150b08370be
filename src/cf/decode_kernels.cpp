#include "cf/decode_kernels.h"

#include <array>
#include <cstring>
#include <type_traits>

#include "array/codecs/simd.h"
#include "common/vectorized.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cf/decode_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beacon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWordBits = 64;

// One bit for each of 64 elements that equals `marker`, or is NaN if kNan.
template <bool kNan, typename T>
HWY_INLINE uint64_t MatchWord(const T* elements, T marker) {
  const hn::CappedTag<T, kWordBits> tag;
  uint64_t word = 0;
  for (size_t i = 0; i < kWordBits; i += hn::Lanes(tag)) {
    const auto values = hn::LoadU(tag, elements + i);
    if constexpr (kNan) {
      word |= hn::BitsFromMask(tag, hn::IsNaN(values)) << i;
    } else {
      word |= hn::BitsFromMask(tag, hn::Eq(values, hn::Set(tag, marker))) << i;
    }
  }
  return word;
}

template <bool kNan, typename T>
uint64_t ClearMatches(const T* elements, size_t count, T marker, uint64_t* validity) {
  uint64_t any = 0;
  for (; count >= kWordBits; count -= kWordBits, elements += kWordBits) {
    const uint64_t word = MatchWord<kNan>(elements, marker);
    *validity++ &= ~word;
    any |= word;
  }
  if (count > 0) {
    std::array<T, kWordBits> tail{};
    std::memcpy(tail.data(), elements, count * sizeof(T));
    const uint64_t word = MatchWord<kNan>(tail.data(), marker) & ((uint64_t{1} << count) - 1);
    *validity &= ~word;
    any |= word;
  }
  return any;
}

bool MaskMissing(const Encoding& encoding, const uint8_t* stored, size_t count, uint64_t* validity) {
  std::memset(validity, 0xFF, (count + kWordBits - 1) / kWordBits * sizeof(uint64_t));
  return VisitNumber(encoding.stored, [&]<typename T>(T marker) HWY_ATTR {
    const auto* elements = reinterpret_cast<const T*>(stored);
    uint64_t any = 0;
    if constexpr (std::is_floating_point_v<T>) {
      if (encoding.nan_is_missing) any |= ClearMatches<true>(elements, count, marker, validity);
    }
    for (const std::string& missing : encoding.missing) {
      std::memcpy(&marker, missing.data(), sizeof(T));
      any |= ClearMatches<false>(elements, count, marker, validity);
    }
    return any != 0;
  });
}

}  // namespace
}  // namespace beacon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beacon {

HWY_EXPORT(MaskMissing);

bool MaskMissingElements(const Encoding& encoding, const uint8_t* stored, size_t count, uint64_t* validity) {
  return HWY_DYNAMIC_DISPATCH(MaskMissing)(encoding, stored, count, validity);
}

void UnpackElements(ElementType type, Packing packing, const uint8_t* stored, size_t count, double* values) {
  VisitNumber(type, [&]<typename T>(T) {
    Vectorized([=, elements = reinterpret_cast<const T*>(stored)] {
      for (size_t i = 0; i < count; ++i)
        values[i] = (static_cast<double>(elements[i]) * packing.scale) + packing.offset;
    });
  });
}

}  // namespace beacon
#endif
