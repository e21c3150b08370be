#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "common/buffer.h"

namespace beacon {

// One step of decoding a chunk. Exactly one member is set. Both throw if the bytes are damaged.
struct Codec {
  // Writes to the front of `out`, which does not overlap `in`, and returns how many bytes. Throws if they do not fit.
  std::function<size_t(Bytes in, MutableBytes out)> decode;
  // Returns `in` without the checksum at its end.
  Bytes (*verify)(Bytes in) = nullptr;
};

// The codecs of an array, in the order in which its writer applied them. Immutable.
class Pipeline {
 public:
  static constexpr size_t kMaxCodecs = 32;

  Pipeline() = default;
  explicit Pipeline(std::vector<Codec> codecs);

  // Bit i of `skipped` says that codec i was not applied to a chunk.
  bool IsIdentity(uint32_t skipped = 0) const { return Applied(skipped) == 0; }

  // Decodes `stored` into `out`. Throws unless that gives exactly `size` bytes.
  void Decode(Bytes stored, size_t size, std::array<Buffer, 2>& scratch, Buffer& out, uint32_t skipped = 0) const;

 private:
  uint32_t Applied(uint32_t skipped) const;

  std::vector<Codec> codecs_;
};

// The first `size` bytes of a codec's output. Throws if it has fewer.
MutableBytes ClaimOutput(MutableBytes out, uint64_t size);

// The codec that changes nothing.
size_t CopyBytes(Bytes in, MutableBytes out);

}  // namespace beacon
