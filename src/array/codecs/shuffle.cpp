#include "array/codecs/shuffle.h"

#include <algorithm>

#include "array/codecs/pipeline.h"
#include "array/codecs/simd.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/codecs/shuffle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beacon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Interleaves as many of the `count` elements as fill whole vectors, and returns their number.
size_t InterleavePlanes(const uint8_t* in, size_t count, size_t element_size, uint8_t* out) {
  const hn::ScalableTag<uint8_t> bytes;
  const size_t step = hn::Lanes(bytes);
  size_t i = 0;
  const auto plane = [&](size_t index) HWY_ATTR { return hn::LoadU(bytes, in + (index * count) + i); };
  if (element_size == 2) {
    for (; i + step <= count; i += step) hn::StoreInterleaved2(plane(0), plane(1), bytes, out + (2 * i));
  } else if (element_size == 4) {
    for (; i + step <= count; i += step) {
      hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), bytes, out + (4 * i));
    }
  } else if (element_size == 8) {
    // Pairs of planes make 16-bit lanes, and four of those an element.
    const hn::ScalableTag<uint16_t> pairs;
    const auto lower = [&](size_t index) HWY_ATTR {
      return hn::BitCast(pairs, hn::InterleaveWholeLower(bytes, plane(index), plane(index + 1)));
    };
    const auto upper = [&](size_t index) HWY_ATTR {
      return hn::BitCast(pairs, hn::InterleaveWholeUpper(bytes, plane(index), plane(index + 1)));
    };
    for (; i + step <= count; i += step) {
      auto* target = reinterpret_cast<uint16_t*>(out + (8 * i));
      hn::StoreInterleaved4(lower(0), lower(2), lower(4), lower(6), pairs, target);
      hn::StoreInterleaved4(upper(0), upper(2), upper(4), upper(6), pairs, target + (2 * step));
    }
  }
  return i;
}

}  // namespace
}  // namespace beacon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beacon {

HWY_EXPORT(InterleavePlanes);

size_t Unshuffle(size_t element_size, Bytes in, MutableBytes out) {
  if (element_size <= 1) return CopyBytes(in, out);
  out = ClaimOutput(out, in.size());
  const size_t count = in.size() / element_size;
  for (size_t i = HWY_DYNAMIC_DISPATCH(InterleavePlanes)(in.data(), count, element_size, out.data()); i < count; ++i) {
    for (size_t byte = 0; byte < element_size; ++byte) out[(i * element_size) + byte] = in[(byte * count) + i];
  }
  CopyBytes(in.subspan(count * element_size), out.subspan(count * element_size));
  return in.size();
}

}  // namespace beacon
#endif
