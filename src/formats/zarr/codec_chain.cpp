#include "formats/zarr/codec_chain.h"

#include <algorithm>

#include "array/codecs/checksums.h"
#include "array/codecs/compressors.h"
#include "array/codecs/fletcher32.h"
#include "array/codecs/number_filters.h"
#include "array/codecs/pipeline.h"
#include "array/codecs/shuffle.h"
#include "array/read_selection.h"
#include "common/checked.h"
#include "formats/zarr/data_type.h"

namespace beacon::zarr {
namespace {

void CheckChunkSize(std::optional<uint64_t> size) {
  if (size > kMaxChunkBytes) throw Error("a chunk of {} bytes is larger than the limit of 2 GiB", *size);
}

// For output of unknown size. Not every library tells too little room from damage, so both are tried again with more.
size_t DecodeGrowing(const std::function<size_t(Bytes, MutableBytes)>& decode, Bytes in, Buffer& out) {
  constexpr uint64_t kGrowth = 8;
  constexpr uint64_t kLeastRoom = 4 << 10;
  for (uint64_t room = std::max({kLeastRoom, kGrowth * in.size(), out.capacity()});; room *= kGrowth) {
    try {
      return decode(in, out.Reset(std::min(room, kMaxChunkBytes)));
    } catch (const Error&) {
      if (room >= kMaxChunkBytes) throw;
    }
  }
}

}  // namespace

CodecChain::CodecChain(uint64_t decoded_size) : decoded_size_(decoded_size), encoded_size_(decoded_size) {
  CheckChunkSize(decoded_size);
}

void CodecChain::Push(Stage stage, std::optional<uint64_t> encoded_size) {
  if (stages_.size() == Pipeline::kMaxCodecs) throw Error("it has more than {} codecs", Pipeline::kMaxCodecs);
  CheckChunkSize(encoded_size);
  stage.decoded_size = std::exchange(encoded_size_, encoded_size);
  stages_.push_back(std::move(stage));
}

bool CodecChain::Add(const Extension& codec) {
  const std::string_view name = PlainCodecName(codec.name);
  return AddCompressor(name) || AddChecksum(name, codec.configuration) || AddFilter(name, codec.configuration);
}

bool CodecChain::AddCompressor(std::string_view name) {
  using Compressor = std::pair<std::string_view, size_t (*)(Bytes, MutableBytes)>;
  static constexpr auto kCompressors = std::to_array<Compressor>({{"zstd", DecodeZstd},
                                                                  {"blosc", DecodeBlosc},
                                                                  {"gzip", DecodeGzip},
                                                                  {"zlib", DecodeZlib},
                                                                  {"lz4", DecodeSizedLz4},
                                                                  {"bz2", DecodeBzip2}});
  const auto* found = std::ranges::find(kCompressors, name, &Compressor::first);
  if (found == kCompressors.end()) return false;
  Push({.decode = found->second}, std::nullopt);
  return true;
}

bool CodecChain::AddChecksum(std::string_view name, const Json& configuration) {
  const auto verifier = [&](Checksum kind, std::string_view usual_location) {
    const bool is_at_start = configuration["location"].TextOr(usual_location) == "start";
    return [=](Bytes in) { return VerifyChecksum32(kind, is_at_start, in); };
  };
  Stage stage;
  if (name == "crc32c") stage.verify = verifier(Checksum::kCrc32c, "end");
  if (name == "crc32") stage.verify = verifier(Checksum::kCrc32, "start");
  if (name == "adler32") stage.verify = verifier(Checksum::kAdler32, "start");
  if (name == "fletcher32") stage.verify = VerifyFletcher32;
  if (!stage.verify) return false;
  Push(std::move(stage), encoded_size_ ? std::optional(*encoded_size_ + kChecksumBytes) : std::nullopt);
  return true;
}

bool CodecChain::AddFilter(std::string_view name, const Json& configuration) {
  // The types that two fields name; the encoded one is the decoded one unless it is given.
  const auto cast_of = [&](std::string_view decoded, std::string_view encoded) {
    const NumberFormat to = ParseNumberFormat(configuration.Required(decoded));
    return NumberCast{configuration[encoded].is_null() ? to : ParseNumberFormat(configuration[encoded]), to};
  };
  const auto add_cast = [&](NumberCast cast, auto decode) {
    Push({.decode = std::bind_front(decode, cast)},
         encoded_size_ ? std::optional(*encoded_size_ / cast.to.size * cast.from.size) : std::nullopt);
  };
  if (name == "delta") {
    add_cast(cast_of("dtype", "astype"), DecodeDelta);
  } else if (name == "astype") {
    add_cast(cast_of("decode_dtype", "encode_dtype"), CastNumbers);
  } else if (name == "quantize") {
    if (!configuration["astype"].is_null()) add_cast(cast_of("dtype", "astype"), CastNumbers);
  } else if (name == "fixedscaleoffset") {
    const double scale = configuration.Required("scale").Number();
    const double offset = configuration.Required("offset").Number();
    add_cast(cast_of("dtype", "astype"), [=](NumberCast cast, Bytes in, MutableBytes out) {
      return DecodeFixedScaleOffset(cast, scale, offset, in, out);
    });
  } else if (name == "shuffle") {
    constexpr uint64_t kUsualSize = 4;
    const Json& size = configuration["elementsize"];
    AddRearrangement(std::bind_front(Unshuffle, size.is_null() ? kUsualSize : size.Count()));
  } else if (name == "packbits") {
    Push({.decode = DecodePackedBits}, encoded_size_ ? std::optional(CeilDivide(*encoded_size_, 8) + 1) : std::nullopt);
  } else {
    return name == "bitround";  // Rounded numbers are read as they are.
  }
  return true;
}

void CodecChain::AddTranspose(const Shape& shape, const Shape& order) {
  if (std::ranges::is_sorted(order)) return;
  const uint64_t cells = CellCount(shape);
  if (!encoded_size_ || *encoded_size_ % cells != 0) throw Error("it transposes bytes that are no longer an array");
  const Shape strides = Unpermute(StridesOf(Permute(shape, order)), order);
  AddRearrangement([shape, strides, cells](Bytes in, MutableBytes out) {
    if (in.size() != out.size()) throw Error("the chunk is damaged: it has {} bytes, not {}", in.size(), out.size());
    CopyStrided(in.data(), shape, strides, in.size() / cells, out.data());
    return in.size();
  });
}

void CodecChain::AddRearrangement(std::function<size_t(Bytes, MutableBytes)> decode) {
  Push({.decode = std::move(decode)}, encoded_size_);
}

void CodecChain::CheckDecodedSize(uint64_t size) const {
  if (decoded_size_ && size != *decoded_size_) {
    throw Error("the chunk is damaged: it decodes to {} bytes, not {}", size, *decoded_size_);
  }
}

void CodecChain::Decode(Bytes stored, std::array<Buffer, 2>& scratch, Buffer& out) const {
  Bytes bytes = stored;
  size_t turn = 0;
  for (size_t i = stages_.size(); i-- > 0;) {
    const Stage& stage = stages_[i];
    if (stage.verify) {
      bytes = stage.verify(bytes);
      continue;
    }
    Buffer& target = i == 0 ? out : scratch[turn++ % 2];
    target.Truncate(stage.decoded_size ? stage.decode(bytes, target.Reset(*stage.decoded_size))
                                       : DecodeGrowing(stage.decode, bytes, target));
    bytes = target.bytes();
  }
  CheckDecodedSize(bytes.size());
  if (empty() || stages_[0].verify) CopyBytes(bytes, out.Reset(bytes.size()));
}

void CodecChain::Read(const StoredChunk& chunk, ReadContext& context, Buffer& out) const {
  CheckChunkSize(chunk.range.size);
  chunk.file->CheckRange(chunk.range);
  if (empty()) {
    CheckDecodedSize(chunk.range.size);
    context.FetchInto(chunk.file, chunk.range.offset, out.Reset(chunk.range.size));
    chunk.file->Release();
    return;
  }
  const Bytes stored = context.Fetch(chunk.file, chunk.range);
  chunk.file->Release();
  Decode(stored, context.scratch, out);
}

std::string_view PlainCodecName(std::string_view name) {
  constexpr std::string_view kPrefix = "numcodecs.";
  return name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0);
}

Shape Permute(const Shape& values, const Shape& order) {
  Shape permuted(order.size());
  for (size_t i = 0; i < order.size(); ++i) permuted[i] = values[order[i]];
  return permuted;
}

Shape Unpermute(const Shape& values, const Shape& order) {
  Shape original(order.size());
  for (size_t i = 0; i < order.size(); ++i) original[order[i]] = values[i];
  return original;
}

}  // namespace beacon::zarr
