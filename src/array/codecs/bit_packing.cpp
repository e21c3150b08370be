#include "array/codecs/bit_packing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "array/codecs/byte_reader.h"
#include "array/codecs/byte_swap.h"
#include "array/codecs/pipeline.h"

namespace beacon {
namespace {

// Reads numbers whose most significant bit comes first.
class BitReader {
 public:
  explicit BitReader(Bytes bytes) : bytes_(bytes, "the packed chunk") {}

  // At most 64 bits.
  uint64_t Take(uint64_t bits) {
    if (bits > 32) {
      const uint64_t high = Take(bits - 32);
      return (high << 32) | Take(32);
    }
    for (; held_ < bits; held_ += 8) window_ = (window_ << 8) | bytes_.Byte();
    held_ -= bits;
    return (window_ >> held_) & ((uint64_t{1} << bits) - 1);
  }

 private:
  ByteReader bytes_;
  uint64_t window_ = 0;
  uint64_t held_ = 0;
};

ByteReader ParameterReader(std::span<const uint32_t> parameters, const char* what) {
  return {{reinterpret_cast<const uint8_t*>(parameters.data()), parameters.size_bytes()}, what};
}

// The bits that n-bit stores of one byte of an element.
struct StoredBits {
  uint32_t byte;
  uint8_t shift;
  uint8_t count;
};

// Flattens the description of a type in n-bit's parameters into its stored bits, in their order in the stream.
class NbitType {
 public:
  explicit NbitType(ByteReader& parameters) : parameters_(parameters) { size_ = Parse(0, kLargestElement, 0); }

  uint64_t size() const { return size_; }
  const std::vector<StoredBits>& bits() const { return bits_; }

 private:
  enum Class : uint8_t { kNumber = 1, kArray = 2, kCompound = 3, kUnpacked = 4 };
  static constexpr uint64_t kLargestElement = 1 << 20;
  static constexpr int kDeepest = 32;

  uint64_t Next() { return parameters_.Little(4); }

  // Returns the size of the type at `start`, which may have at most `room` bytes.
  uint64_t Parse(uint64_t start, uint64_t room, int depth) {
    const uint64_t type_class = Next();
    const uint64_t size = Next();
    if (size == 0 || size > room || depth > kDeepest) parameters_.Fail("a type is too large");
    if (type_class == kNumber) {
      ParseNumber(start, size);
    } else if (type_class == kArray) {
      const size_t first = bits_.size();
      const uint64_t step = Parse(start, size, depth + 1);
      const size_t last = bits_.size();
      for (uint64_t offset = step; first < last && offset + step <= size; offset += step) {
        for (size_t i = first; i < last; ++i) Add(bits_[i].byte + offset, bits_[i].shift, bits_[i].count);
      }
    } else if (type_class == kCompound) {
      for (uint64_t members = Next(); members > 0; --members) {
        const uint64_t offset = std::min(Next(), size);
        Parse(start + offset, size - offset, depth + 1);
      }
    } else if (type_class == kUnpacked) {
      for (uint64_t byte = 0; byte < size; ++byte) Add(start + byte, 0, 8);
    } else {
      parameters_.Fail("a type is of no known class");
    }
    return size;
  }

  void ParseNumber(uint64_t start, uint64_t size) {
    const bool is_big_endian = Next() == 1;
    const uint64_t precision = Next();
    const uint64_t lowest = Next();
    if (lowest + precision > 8 * size) parameters_.Fail("a number has more bits than its type");
    for (uint64_t end = lowest + precision; end > lowest;) {
      const uint64_t byte = (end - 1) / 8;
      const uint64_t begin = std::max(8 * byte, lowest);
      Add(start + (is_big_endian ? size - 1 - byte : byte), begin % 8, end - begin);
      end = begin;
    }
  }

  void Add(uint64_t byte, uint64_t shift, uint64_t count) {
    if (bits_.size() == kLargestElement) parameters_.Fail("members overlap");
    bits_.push_back({static_cast<uint32_t>(byte), static_cast<uint8_t>(shift), static_cast<uint8_t>(count)});
  }

  ByteReader& parameters_;
  std::vector<StoredBits> bits_;
  uint64_t size_ = 0;
};

struct ScaleOffset {
  uint64_t bits = 0;
  uint64_t minimum = 0;  // This and the fill are the bytes of an element.
  uint64_t fill = 0;
  bool has_fill = false;
};

// `restore` makes an element of a stored number. All ones stand for the fill value.
template <typename T, typename Restore>
void Unpack(const ScaleOffset& packing, Bytes in, MutableBytes out, Restore restore) {
  BitReader reader(in);
  const uint64_t all_ones = (uint64_t{1} << packing.bits) - 1;
  for (size_t at = 0; at < out.size(); at += sizeof(T)) {
    const uint64_t stored = reader.Take(packing.bits);
    const auto value = static_cast<T>(packing.has_fill && stored == all_ones ? packing.fill : restore(stored));
    std::memcpy(&out[at], &value, sizeof(T));
  }
}

template <typename Float, typename Bits>
void UnpackFloats(const ScaleOffset& packing, int32_t decimals, Bytes in, MutableBytes out) {
  const Float scale = std::pow(Float{10}, static_cast<Float>(decimals));
  const auto minimum = std::bit_cast<Float>(static_cast<Bits>(packing.minimum));
  Unpack<Bits>(packing, in, out,
               [&](uint64_t stored) { return std::bit_cast<Bits>((static_cast<Float>(stored) / scale) + minimum); });
}

void UnpackIntegers(const ScaleOffset& packing, size_t size, Bytes in, MutableBytes out) {
  const auto restore = [&](uint64_t stored) { return stored + packing.minimum; };
  if (size == 1) Unpack<uint8_t>(packing, in, out, restore);
  if (size == 2) Unpack<uint16_t>(packing, in, out, restore);
  if (size == 4) Unpack<uint32_t>(packing, in, out, restore);
  if (size == 8) Unpack<uint64_t>(packing, in, out, restore);
}

}  // namespace

size_t DecodeNbit(std::span<const uint32_t> parameters, Bytes in, MutableBytes out) {
  ByteReader fields = ParameterReader(parameters, "the n-bit filter");
  fields.Skip(4);  // The number of parameters.
  const bool has_no_padding = fields.Little(4) != 0;
  if (has_no_padding) return CopyBytes(in, out);
  const uint64_t count = fields.Little(4);
  const NbitType type(fields);
  out = ClaimOutput(out, count * type.size());
  std::ranges::fill(out, 0);
  BitReader reader(in);
  for (size_t element = 0; element < out.size(); element += type.size()) {
    for (const StoredBits& bits : type.bits()) out[element + bits.byte] |= reader.Take(bits.count) << bits.shift;
  }
  return out.size();
}

size_t DecodeScaleOffset(std::span<const uint32_t> parameters, Bytes in, MutableBytes out) {
  constexpr uint64_t kDecimalScale = 0;
  constexpr uint64_t kIntegerScale = 2;
  ByteReader fields = ParameterReader(parameters, "the scale-offset filter");
  const uint64_t scale_type = fields.Little(4);
  const auto scale_factor = static_cast<int32_t>(fields.Little(4));
  const uint64_t count = fields.Little(4);
  const bool is_float = fields.Little(4) == 1;
  const uint64_t size = fields.Little(4);
  fields.Skip(4);  // The sign, which wrapping sums do not need.
  const bool is_big_endian = fields.Little(4) == 1;
  if (scale_type != (is_float ? kDecimalScale : kIntegerScale) || !std::has_single_bit(size) || size > 8 ||
      (is_float && size < 4)) {
    fields.Fail("it does not suit its type");
  }
  if (!is_float && static_cast<uint64_t>(scale_factor) == 8 * size) return CopyBytes(in, out);
  ScaleOffset packing{.has_fill = fields.Little(4) == 1};
  if (packing.has_fill) packing.fill = fields.Little(size);

  ByteReader chunk(in, "the scale-offset chunk");
  packing.bits = chunk.Little(4);
  const size_t minimum_size = std::min<size_t>(chunk.Byte(), 8);
  packing.minimum = LoadLittleEndian(chunk.Take(16).first(minimum_size));
  out = ClaimOutput(out, count * size);
  if (packing.bits > 8 * size) chunk.Fail("its numbers have more bits than their type");
  if (packing.bits == 8 * size) {
    CopyBytes(chunk.Take(out.size()), out);
  } else if (!is_float) {
    UnpackIntegers(packing, size, chunk.rest(), out);
  } else if (size == sizeof(float)) {
    UnpackFloats<float, uint32_t>(packing, scale_factor, chunk.rest(), out);
  } else {
    UnpackFloats<double, uint64_t>(packing, scale_factor, chunk.rest(), out);
  }
  if (is_big_endian) SwapBytes(out, size);
  return out.size();
}

}  // namespace beacon
