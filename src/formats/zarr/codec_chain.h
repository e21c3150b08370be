#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "array/read_context.h"
#include "formats/zarr/chunk_source.h"
#include "formats/zarr/node.h"

namespace beacon::zarr {

inline constexpr uint64_t kMaxChunkBytes = uint64_t{1} << 31;

// The codecs between some bytes and their stored form. Unlike in a Pipeline, each may change the size by any factor,
// and the decoded size need not be known.
class CodecChain {
 public:
  CodecChain() = default;
  explicit CodecChain(uint64_t decoded_size);

  // The Add functions go in the writer's order. This one takes the compressors, checksums and filters of both
  // versions, and returns false for any other codec.
  bool Add(const Extension& codec);
  // Stored axis i is axis order[i] of `shape`.
  void AddTranspose(const Shape& shape, const Shape& order);
  // A step that keeps the size. `decode` follows the contract of Codec::decode.
  void AddRearrangement(std::function<size_t(Bytes, MutableBytes)> decode);

  // Empty if it depends on the values.
  std::optional<uint64_t> encoded_size() const { return encoded_size_; }
  bool empty() const { return stages_.empty(); }

  // Throws unless the result has the decoded size, where that is known.
  void Decode(Bytes stored, std::array<Buffer, 2>& scratch, Buffer& out) const;
  // Fetches and decodes.
  void Read(const StoredChunk& chunk, ReadContext& context, Buffer& out) const;

 private:
  struct Stage {
    std::function<size_t(Bytes, MutableBytes)> decode;
    std::function<Bytes(Bytes)> verify;
    std::optional<uint64_t> decoded_size;
  };

  bool AddCompressor(std::string_view name);
  bool AddChecksum(std::string_view name, const Json& configuration);
  bool AddFilter(std::string_view name, const Json& configuration);
  void Push(Stage stage, std::optional<uint64_t> encoded_size);
  void CheckDecodedSize(uint64_t size) const;

  std::vector<Stage> stages_;
  std::optional<uint64_t> decoded_size_;
  std::optional<uint64_t> encoded_size_;
};

// Without the "numcodecs." that version 3 puts before the codecs of version 2.
std::string_view PlainCodecName(std::string_view name);

// Element i is values[order[i]].
Shape Permute(const Shape& values, const Shape& order);
// What Permute takes to give `values`.
Shape Unpermute(const Shape& values, const Shape& order);

}  // namespace beacon::zarr
