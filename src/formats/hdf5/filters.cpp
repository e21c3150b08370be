#include "formats/hdf5/filters.h"

#include <functional>
#include <vector>

#include "array/codecs/bit_packing.h"
#include "array/codecs/bitshuffle.h"
#include "array/codecs/compressors.h"
#include "array/codecs/fletcher32.h"
#include "array/codecs/shuffle.h"

namespace beacon::hdf5 {
namespace {

// The numbers that The HDF Group has registered.
enum FilterId : uint16_t {
  kDeflate = 1,
  kShuffle = 2,
  kFletcher32 = 3,
  kSzip = 4,
  kNbit = 5,
  kScaleOffset = 6,
  kFirstThirdParty = 256,
  kBzip2 = 307,
  kLzf = 32000,
  kBlosc = 32001,
  kLz4 = 32004,
  kBitshuffle = 32008,
  kZstd = 32015,
};

struct Filter {
  uint64_t id = 0;
  std::string_view name;
  std::vector<uint32_t> parameters;

  uint32_t Parameter(size_t index) const { return index < parameters.size() ? parameters[index] : 0; }
};

Codec Unsupported(const Filter& filter) {
  // Plugins tend to follow their name with a web address.
  const std::string name = CleanText(filter.name.substr(0, filter.name.find_first_of(std::string_view(";\0", 2))));
  return {.decode = [id = filter.id, name](Bytes, MutableBytes) -> size_t {
    throw Error("the HDF5 filter {}{} is not supported", id, name.empty() ? "" : " (" + name + ")");
  }};
}

Codec Bitshuffle(const Filter& filter) {
  enum Compression : uint8_t { kNone = 0, kWithLz4 = 2, kWithZstd = 3 };
  BitshuffleOptions options{.element_size = filter.Parameter(2), .block_elements = filter.Parameter(3)};
  const uint32_t compression = filter.Parameter(4);
  if (compression == kWithLz4) options.decompress = DecodeLz4Block;
  if (compression == kWithZstd) options.decompress = DecodeZstd;
  if (compression != kNone && options.decompress == nullptr) return Unsupported(filter);
  return {.decode = std::bind_front(DecodeBitshuffle, options)};
}

Codec ToCodec(const Filter& filter) {
  switch (filter.id) {
    case kDeflate:
      return {.decode = DecodeZlib};
    case kShuffle:
      if (filter.Parameter(0) == 0) throw Error("the shuffle filter is damaged: its elements have no size");
      return {.decode = std::bind_front(Unshuffle, filter.Parameter(0))};
    case kFletcher32:
      return {.verify = VerifyFletcher32};
    case kSzip:
      return {.decode = std::bind_front(DecodeSzip, SzipOptions{.mask = filter.Parameter(0),
                                                                .pixels_per_block = filter.Parameter(1),
                                                                .bits_per_pixel = filter.Parameter(2),
                                                                .pixels_per_scanline = filter.Parameter(3)})};
    case kNbit:
      return {.decode = std::bind_front(DecodeNbit, filter.parameters)};
    case kScaleOffset:
      return {.decode = std::bind_front(DecodeScaleOffset, filter.parameters)};
    case kBzip2:
      return {.decode = DecodeBzip2};
    case kLzf:
      return {.decode = DecodeLzf};
    case kBlosc:
      return {.decode = DecodeBlosc};
    case kLz4:
      return {.decode = DecodeHdf5Lz4};
    case kBitshuffle:
      return Bitshuffle(filter);
    case kZstd:
      return {.decode = DecodeZstd};
    default:
      return Unsupported(filter);
  }
}

}  // namespace

Pipeline ParseFilters(const Source& source, Bytes message) {
  Cursor fields = source.Over(message, "a list of filters");
  const bool is_old = fields.Version(1, 2) == 1;
  std::vector<Codec> codecs(fields.Byte());
  if (is_old) fields.Skip(6);
  for (Codec& codec : codecs) {
    Filter filter{.id = fields.Little(2)};
    const uint64_t name_size = is_old || filter.id >= kFirstThirdParty ? fields.Little(2) : 0;
    fields.Skip(2);  // Whether a writer may skip it; each chunk says if one did.
    filter.parameters.resize(fields.Little(2));
    filter.name = AsText(fields.Take(name_size));
    for (uint32_t& parameter : filter.parameters) parameter = fields.Little(4);
    if (is_old) fields.Skip(PaddingTo8(4 * filter.parameters.size()));
    codec = ToCodec(filter);
  }
  return Pipeline(std::move(codecs));
}

}  // namespace beacon::hdf5
