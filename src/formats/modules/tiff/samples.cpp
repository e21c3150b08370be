#include "formats/modules/tiff/samples.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "array/codecs/byte_swap.h"
#include "common/vectorized.h"

namespace beacon::tiff {
namespace {

template <typename Visitor>
void VisitUnsigned(size_t size, Visitor visit) {
  if (size == 1) visit(uint8_t{});
  if (size == 2) visit(uint16_t{});
  if (size == 4) visit(uint32_t{});
  if (size == 8) visit(uint64_t{});
}

// Each lane becomes the sum of the lanes up to it.
template <size_t kShift = 1, typename Vector, size_t... kLane>
Vector SumLanes(Vector lanes, std::index_sequence<kLane...> indexes) {
  constexpr size_t kCount = sizeof...(kLane);
  if constexpr (kShift == kCount) {
    return lanes;
  } else {
    return SumLanes<2 * kShift>(lanes + __builtin_shufflevector(Vector{}, lanes, (kCount + kLane - kShift)...),
                                indexes);
  }
}

// Adds to each value the one `stride` before it.
template <typename T>
void Accumulate(T* values, size_t count, size_t stride) {
  using Vector [[gnu::vector_size(16)]] = T;
  constexpr size_t kLanes = 16 / sizeof(T);
  size_t done = 0;
  if (stride == 1) {
    for (Vector carry{}; done + kLanes <= count; done += kLanes) {
      Vector lanes;
      std::memcpy(&lanes, values + done, sizeof(lanes));
      lanes = SumLanes(lanes, std::make_index_sequence<kLanes>());
      const Vector sums = lanes + carry;
      std::memcpy(values + done, &sums, sizeof(sums));
      carry += lanes[kLanes - 1];
    }
  }
  for (size_t i = std::max(done, stride); i < count; ++i) values[i] += values[i - stride];
}

// The floating-point predictor stores a row's most significant bytes first, then its second bytes, and so on.
template <typename T>
void JoinBytes(const uint8_t* __restrict planes, size_t count, uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (size_t byte = 0; byte < sizeof(T); ++byte)
      out[(i * sizeof(T)) + byte] = planes[((sizeof(T) - 1 - byte) * count) + i];
  }
}

int MantissaBits(uint16_t bits) {
  if (bits == 16) return 10;
  return bits == 24 ? 16 : 23;
}

// Floats of 16 and 24 bits, which are in the machine's byte order.
template <unsigned kBits>
void WidenFloats(Bytes in, float* out) {
  const int mantissa_bits = MantissaBits(kBits);
  const uint32_t top_exponent = (1U << (kBits - 1 - mantissa_bits)) - 1;
  const float rebias = std::ldexp(1.0F, 127 - static_cast<int>(top_exponent / 2));
  for (size_t i = 0; i < in.size() / (kBits / 8); ++i) {
    uint32_t stored = 0;
    std::memcpy(&stored, in.data() + (i * (kBits / 8)), kBits / 8);
    const uint32_t magnitude = (stored & ((1U << (kBits - 1)) - 1)) << (23 - mantissa_bits);
    const float value = magnitude >> 23 == top_exponent ? std::bit_cast<float>(magnitude | 0x7f800000)
                                                        : std::bit_cast<float>(magnitude) * rebias;
    out[i] = stored >> (kBits - 1) != 0 ? -value : value;
  }
}

// Samples follow one another from the most significant bit on.
template <typename T>
void UnpackIntegers(const uint8_t* in, unsigned bits, size_t count, T* out) {
  using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  uint64_t pending = 0;
  unsigned pending_bits = 0;
  for (size_t i = 0; i < count; ++i, pending_bits -= bits) {
    for (; pending_bits < bits; pending_bits += 8) pending = (pending << 8) | *in++;
    out[i] = static_cast<T>(static_cast<Wide>(pending << (64 - pending_bits)) >> (64 - bits));
  }
}

}  // namespace

void RestoreRows(const Layout& layout, uint64_t width, MutableBytes rows, Buffer& scratch) {
  const size_t size = layout.bits / 8;
  const bool splits_bytes = layout.predictor == PREDICTOR_FLOATINGPOINT;
  if (layout.is_byte_swapped && layout.bits % 8 == 0 && !splits_bytes) {
    if (size == 3) {
      TIFFSwabArrayOfTriples(rows.data(), static_cast<tmsize_t>(rows.size() / size));
    } else {
      SwapBytes(rows, size);
    }
  }
  if (layout.predictor == PREDICTOR_NONE) return;
  const size_t stride = layout.samples;
  const size_t count = width * stride;
  uint8_t* planes = scratch.Reset(count * size).data();
  VisitUnsigned(size, [&]<typename T>(T) {
    Vectorized([=] {
      for (uint8_t* row = rows.data(); row < rows.data() + rows.size(); row += count * size) {
        if (splits_bytes) {
          std::memcpy(planes, row, count * size);
          Accumulate(planes, count * size, stride);
          JoinBytes<T>(planes, count, row);
        } else {
          Accumulate(reinterpret_cast<T*>(row), count, stride);
        }
      }
    });
  });
}

void UnpackRows(const Layout& layout, uint64_t width, Bytes rows, Buffer& out) {
  const uint64_t row_bytes = layout.RowBytes(width);
  const uint64_t height = rows.size() / row_bytes;
  const uint64_t count = width * layout.samples;
  out.Reset(height * width * layout.pixel_size());
  VisitNumber(layout.type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      for (uint64_t row = 0; row < height; ++row) {
        UnpackIntegers(rows.data() + (row * row_bytes), layout.bits, count, out.as<T>() + (row * count));
      }
    } else {
      (layout.bits == 16 ? WidenFloats<16> : WidenFloats<24>)(rows, out.as<float>());
    }
  });
}

double RoundToFloatBits(double number, uint16_t bits) {
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  const int digits = MantissaBits(bits) + 1;
  return std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
}

}  // namespace beacon::tiff
