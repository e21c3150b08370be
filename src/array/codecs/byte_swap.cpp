#include "array/codecs/byte_swap.h"

#include <algorithm>

#include "array/codecs/simd.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/codecs/byte_swap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beacon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Returns how many bytes it swapped: whole vectors only.
template <typename Element>
size_t SwapVectorsOf(uint8_t* data, size_t size) {
  size_t done = 0;
  const hn::ScalableTag<uint8_t> bytes;
  const hn::ScalableTag<Element> elements;
  for (const size_t step = hn::Lanes(bytes); done + step <= size; done += step) {
    const auto swapped = hn::ReverseLaneBytes(hn::BitCast(elements, hn::LoadU(bytes, data + done)));
    hn::StoreU(hn::BitCast(bytes, swapped), bytes, data + done);
  }
  return done;
}

size_t SwapVectors(uint8_t* data, size_t size, size_t element_size) {
  if (element_size == 2) return SwapVectorsOf<uint16_t>(data, size);
  if (element_size == 4) return SwapVectorsOf<uint32_t>(data, size);
  return element_size == 8 ? SwapVectorsOf<uint64_t>(data, size) : 0;
}

}  // namespace
}  // namespace beacon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beacon {

HWY_EXPORT(SwapVectors);

void SwapBytes(MutableBytes elements, size_t element_size) {
  if (element_size <= 1) return;
  size_t done = HWY_DYNAMIC_DISPATCH(SwapVectors)(elements.data(), elements.size(), element_size);
  for (; done + element_size <= elements.size(); done += element_size) {
    std::ranges::reverse(elements.subspan(done, element_size));
  }
}

}  // namespace beacon
#endif
