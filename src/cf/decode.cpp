#include "cf/decode.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include "cf/decode_kernels.h"
#include "common/text.h"

namespace beacon {
namespace {

bool IsSet(const uint64_t* bits, size_t i) { return ((bits[i / 64] >> (i % 64)) & 1U) != 0; }

template <typename T>
double Unpacked(const Encoding& encoding, T element) {
  const Packing packing = encoding.packing.value_or(Packing{});
  return (static_cast<double>(element) * packing.scale) + packing.offset;
}

template <typename T>
bool MaskInvalid(const Encoding& encoding, const T* elements, size_t count, uint64_t* validity) {
  const auto value_for = [&](const ValidBound& bound, T element) -> long double {
    if (bound.unpacking.scale == 1 && bound.unpacking.offset == 0) return element;
    return (static_cast<double>(element) * bound.unpacking.scale) + bound.unpacking.offset;
  };
  bool found = false;
  for (size_t i = 0; i < count; ++i) {
    const auto& low = encoding.valid_min;
    const auto& high = encoding.valid_max;
    if ((low && value_for(*low, elements[i]) < low->value) || (high && value_for(*high, elements[i]) > high->value)) {
      validity[i / 64] &= ~(uint64_t{1} << (i % 64));
      found = true;
    }
  }
  return found;
}

template <typename T>
void DecodeTimes(const Encoding& encoding, const TimeAxis& axis, const T* elements, size_t count,
                 const uint64_t* validity, int64_t* ticks) {
  for (size_t i = 0; i < count; ++i) {
    bool is_whole = std::is_integral_v<T> && !encoding.packing;
    if constexpr (std::is_same_v<T, uint64_t>) is_whole &= elements[i] <= std::numeric_limits<int64_t>::max();
    if (validity != nullptr && !IsSet(validity, i)) {
      ticks[i] = 0;
    } else {
      ticks[i] = is_whole ? axis.Ticks(static_cast<int64_t>(elements[i])) : axis.Ticks(Unpacked(encoding, elements[i]));
    }
  }
}

}  // namespace

bool FindMissing(const Encoding& encoding, const uint8_t* stored, size_t count, uint64_t* validity) {
  const bool has_range = encoding.valid_min || encoding.valid_max;
  if (encoding.missing.empty() && !encoding.nan_is_missing && !has_range) return false;
  bool found = MaskMissingElements(encoding, stored, count, validity);
  if (has_range) {
    found |= VisitNumber(encoding.stored, [&]<typename T>(T) {
      return MaskInvalid(encoding, reinterpret_cast<const T*>(stored), count, validity);
    });
  }
  return found;
}

void DecodeNumbers(const Encoding& encoding, const uint8_t* stored, size_t count, const uint64_t* validity,
                   uint8_t* values) {
  if (encoding.time) {
    VisitNumber(encoding.stored, [&]<typename T>(T) {
      DecodeTimes(encoding, *encoding.time, reinterpret_cast<const T*>(stored), count, validity,
                  reinterpret_cast<int64_t*>(values));
    });
  } else if (encoding.packing) {
    UnpackElements(encoding.stored, *encoding.packing, stored, count, reinterpret_cast<double*>(values));
  } else {
    std::memcpy(values, stored, count * encoding.element_size);
  }
}

std::optional<std::string_view> DecodeText(const Encoding& encoding, const uint8_t* element) {
  if (encoding.stored == ElementType::kText) {
    std::string_view text;
    std::memcpy(&text, element, ElementSize(ElementType::kText));
    if (std::ranges::find(encoding.missing, text) != encoding.missing.end()) return std::nullopt;
    return text;
  }
  const std::string_view padded(reinterpret_cast<const char*>(element), encoding.element_size);
  const std::string_view text = TrimPadding(padded);
  // The fill of a char array is one character, which an unwritten string repeats. A NUL fill reads as "".
  for (const std::string& missing : encoding.missing) {
    const bool is_repeated = missing.size() <= 1 && padded.find_first_not_of(missing.c_str()[0]) == std::string::npos;
    if (is_repeated || (!missing.empty() && text == TrimPadding(missing))) return std::nullopt;
  }
  return text;
}

}  // namespace beacon
