#include "formats/hdf5/values.h"

#include <cstring>

#include "array/codecs/byte_swap.h"
#include "array/strided_array.h"
#include "common/text.h"

namespace beacon::hdf5 {
namespace {

template <typename Visit>
void ForEachAtom(const StoredAtoms& stored, Visit visit) {
  size_t index = 0;
  for (size_t record = 0; record < stored.records.size(); record += stored.record_size) {
    for (const uint64_t offset : stored.offsets)
      visit(index++, stored.records.subspan(record + offset, stored.atom.size));
  }
}

// The bits of the float that equals a float16.
uint32_t WidenHalf(uint32_t half) {
  constexpr uint32_t kInfinity = 0x7c00;
  const uint32_t sign = (half & 0x8000) << 16;
  const uint32_t magnitude = half & 0x7fff;
  if (magnitude >= kInfinity) return sign | 0x7f800000 | (magnitude << 13);
  // Multiplying moves the exponent from a bias of 15 to one of 127, and normalises a subnormal.
  return sign | std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude << 13) * 0x1p112F);
}

// The bytes of the element, in the low end.
uint64_t ConvertNumber(const Atom& atom, Bytes bytes) {
  const uint64_t stored = atom.is_big_endian ? LoadBigEndian(bytes) : LoadLittleEndian(bytes);
  if (atom.kind == Atom::Kind::kBool) return stored != 0 ? 1 : 0;
  if (atom.kind == Atom::Kind::kFloat) return atom.size == 2 ? WidenHalf(stored) : stored;
  const int spare_bits = 64 - atom.precision;
  const uint64_t at_top = stored << (spare_bits - atom.lowest_bit);
  return atom.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(at_top) >> spare_bits) : at_top >> spare_bits;
}

std::string_view WithoutPadding(std::string_view text, Atom::Padding padding) {
  if (padding == Atom::Padding::kTerminated) return text.substr(0, text.find('\0'));
  return padding == Atom::Padding::kBlanks ? TrimPadding(text) : text.substr(0, text.find_last_not_of('\0') + 1);
}

}  // namespace

std::vector<uint64_t> OffsetsInRecord(const Field& field, const Box& box) {
  std::vector<uint64_t> offsets{field.offset};
  for (size_t axis = 0; axis < field.extents.size(); ++axis) {
    std::vector<uint64_t> finer;
    finer.reserve(offsets.size() * box.extent[axis]);
    for (const uint64_t offset : offsets) {
      for (uint64_t i = 0; i < box.extent[axis]; ++i)
        finer.push_back(offset + ((box.origin[axis] + i) * field.strides[axis]));
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Field AsStrings(Field characters) {
  if (characters.extents.empty() || characters.strides.back() != 1) return characters;
  characters.atom.size = characters.extents.back();
  characters.extents.pop_back();
  characters.strides.pop_back();
  return characters;
}

void ConvertNumbers(const StoredAtoms& stored, MutableBytes out) {
  if (out.empty()) return;
  const Atom& atom = stored.atom;
  const size_t run = stored.offsets.size() * atom.size;
  if (atom.is_plain_number() && stored.offsets.back() + atom.size - stored.offsets.front() == run) {
    GatherRuns(stored.records.data() + stored.offsets.front(), stored.record_size, run, out);
    if (atom.is_big_endian) SwapBytes(out, atom.size);
    return;
  }
  VisitNumber(atom.element_type(), [&](auto zero) {
    ForEachAtom(stored, [&](size_t index, Bytes bytes) {
      const uint64_t element = ConvertNumber(atom, bytes);
      std::memcpy(&out[index * sizeof(zero)], &element, sizeof(zero));
    });
  });
}

void ConvertTexts(const StoredAtoms& stored, GlobalHeap& heap, std::span<std::string_view> out) {
  const bool is_in_heap = stored.atom.kind == Atom::Kind::kHeapText;
  ForEachAtom(stored, [&](size_t index, Bytes bytes) {
    out[index] = WithoutPadding(AsText(is_in_heap ? heap.Get(bytes, 1) : bytes), stored.atom.padding);
  });
}

}  // namespace beacon::hdf5
