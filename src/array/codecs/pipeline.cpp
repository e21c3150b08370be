#include "array/codecs/pipeline.h"

#include <algorithm>

#include "common/error.h"

namespace beacon {

Pipeline::Pipeline(std::vector<Codec> codecs) : codecs_(std::move(codecs)) {
  if (codecs_.size() > kMaxCodecs) throw Error("{} filters are more than the limit of {}", codecs_.size(), kMaxCodecs);
}

uint32_t Pipeline::Applied(uint32_t skipped) const {
  return static_cast<uint32_t>((uint64_t{1} << codecs_.size()) - 1) & ~skipped;
}

void Pipeline::Decode(Bytes stored, size_t size, std::array<Buffer, 2>& scratch, Buffer& out, uint32_t skipped) const {
  const auto is_applied = [applied = Applied(skipped)](size_t i) { return ((applied >> i) & 1) != 0; };
  size_t last_writer = 0;
  while (last_writer < codecs_.size() && !(is_applied(last_writer) && codecs_[last_writer].decode)) ++last_writer;

  // Between two codecs the bytes may carry a checksum, or have grown under a compressor.
  constexpr size_t kHeadroom = 1024;
  Bytes bytes = stored;
  size_t turn = 0;
  for (size_t i = codecs_.size(); i-- > 0;) {
    if (!is_applied(i)) continue;
    if (codecs_[i].verify != nullptr) {
      bytes = codecs_[i].verify(bytes);
      continue;
    }
    const MutableBytes target = i == last_writer ? out.Reset(size + (i * sizeof(uint64_t)))
                                                 : scratch[turn++ % 2].Reset(size + (size / 4) + kHeadroom);
    bytes = target.first(codecs_[i].decode(bytes, target));
  }
  if (bytes.size() != size) throw Error("the chunk is damaged: it decodes to {} bytes, not {}", bytes.size(), size);
  if (last_writer == codecs_.size()) CopyBytes(bytes, out.Reset(size));
  out.Truncate(size);
}

MutableBytes ClaimOutput(MutableBytes out, uint64_t size) {
  if (size > out.size()) throw Error("the chunk is damaged: it decodes to {} bytes, more than its shape allows", size);
  return out.first(size);
}

size_t CopyBytes(Bytes in, MutableBytes out) {
  std::ranges::copy(in, ClaimOutput(out, in.size()).begin());
  return in.size();
}

}  // namespace beacon
