#include "array/codecs/number_filters.h"

#include <cstring>
#include <type_traits>

#include "array/codecs/byte_reader.h"
#include "array/codecs/byte_swap.h"
#include "array/codecs/pipeline.h"

namespace beacon {
namespace {

using Kind = NumberFormat::Kind;

template <typename Visitor>
void VisitFloat(size_t size, Visitor visit) {
  if (size == 2) visit(_Float16{});
  if (size == 4) visit(float{});
  if (size == 8) visit(double{});
}

// Signed integers are visited as unsigned ones, whose arithmetic wraps around.
template <typename Visitor>
void VisitWrapping(NumberFormat format, Visitor visit) {
  if (format.kind == Kind::kFloat) {
    VisitFloat(format.size, visit);
    return;
  }
  if (format.size == 1) visit(uint8_t{});
  if (format.size == 2) visit(uint16_t{});
  if (format.size == 4) visit(uint32_t{});
  if (format.size == 8) visit(uint64_t{});
}

template <typename Visitor>
void Visit(NumberFormat format, Visitor visit) {
  VisitWrapping(format, [&]<typename T>(T zero) {
    if constexpr (std::is_integral_v<T>) {
      if (format.kind == Kind::kSigned) {
        visit(std::make_signed_t<T>{});
        return;
      }
    }
    visit(zero);
  });
}

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    const auto wide = static_cast<double>(value);
    if (wide >= 0 && wide < 0x1p64) return static_cast<To>(static_cast<uint64_t>(wide));
    return wide < 0 && wide >= -0x1p63 ? static_cast<To>(static_cast<int64_t>(wide)) : 0;
  } else {
    return static_cast<To>(value);
  }
}

// Neither end need be aligned, and they may be the same.
template <typename From, typename To, typename Function>
void Transform(const uint8_t* in, size_t count, uint8_t* out, Function function) {
  for (size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, in + (i * sizeof(From)), sizeof(From));
    const To result = function(value);
    std::memcpy(out + (i * sizeof(To)), &result, sizeof(To));
  }
}

}  // namespace

size_t CastNumbers(NumberCast cast, Bytes in, MutableBytes out) {
  if (in.size() % cast.from.size != 0) throw Error("the chunk is damaged: it ends within a number");
  const size_t count = in.size() / cast.from.size;
  out = ClaimOutput(out, count * cast.to.size);
  Buffer swapped;
  if (cast.from.is_big_endian) {
    CopyBytes(in, swapped.Reset(in.size()));
    SwapBytes(swapped.bytes(), cast.from.size);
    in = swapped.bytes();
  }
  Visit(cast.from, [&]<typename From>(From) {
    VisitWrapping(cast.to, [&]<typename To>(To) {
      Transform<From, To>(in.data(), count, out.data(), [](From value) { return Convert<To>(value); });
    });
  });
  if (cast.to.is_big_endian) SwapBytes(out, cast.to.size);
  return out.size();
}

size_t DecodeDelta(NumberCast cast, Bytes in, MutableBytes out) {
  const NumberFormat native{cast.to.kind, cast.to.size};
  out = out.first(CastNumbers({cast.from, native}, in, out));
  VisitWrapping(native, [&]<typename T>(T sum) {
    Transform<T, T>(out.data(), out.size() / sizeof(T), out.data(), [sum](T step) mutable { return sum += step; });
  });
  if (cast.to.is_big_endian) SwapBytes(out, cast.to.size);
  return out.size();
}

size_t DecodeFixedScaleOffset(NumberCast cast, double scale, double offset, Bytes in, MutableBytes out) {
  // NumPy divides integers as doubles, and floats in their own precision.
  const NumberFormat working{Kind::kFloat, cast.from.kind == Kind::kFloat ? cast.from.size : sizeof(double)};
  const size_t count = in.size() / cast.from.size;
  Buffer values;
  CastNumbers({cast.from, working}, in, values.Reset(count * working.size));
  VisitFloat(working.size, [&]<typename T>(T) {
    Transform<T, T>(values.data(), count, values.data(), [=](T value) {
      return static_cast<T>(static_cast<T>(value / static_cast<T>(scale)) + static_cast<T>(offset));
    });
  });
  return CastNumbers({working, cast.to}, values.bytes(), out);
}

size_t DecodePackedBits(Bytes in, MutableBytes out) {
  ByteReader reader(in, "the chunk");
  const size_t padding = reader.Byte();
  const Bytes bits = reader.rest();
  if (padding > bits.size() * 8) reader.Fail("it has more padding than bits");
  out = ClaimOutput(out, (bits.size() * 8) - padding);
  for (size_t i = 0; i < out.size(); ++i) out[i] = (bits[i / 8] >> (7 - (i % 8))) & 1;
  return out.size();
}

}  // namespace beacon
