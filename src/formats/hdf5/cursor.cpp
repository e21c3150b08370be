#include "formats/hdf5/cursor.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace beacon::hdf5 {

uint32_t Lookup3(Bytes bytes) {
  uint32_t a = 0xdeadbeef + static_cast<uint32_t>(bytes.size());
  uint32_t b = a;
  uint32_t c = a;
  if (bytes.empty()) return c;
  constexpr size_t kStep = 12;
  const auto absorb = [&](Bytes part) {
    std::array<uint32_t, 3> words{};
    std::memcpy(words.data(), part.data(), part.size());
    a += words[0];
    b += words[1];
    c += words[2];
  };
  const auto mix = [](uint32_t& x, uint32_t y, uint32_t& z, int turn) {
    x = (x - z) ^ std::rotl(z, turn);
    z += y;
  };
  for (; bytes.size() > kStep; bytes = bytes.subspan(kStep)) {
    absorb(bytes.first(kStep));
    mix(a, b, c, 4);
    mix(b, c, a, 6);
    mix(c, a, b, 8);
    mix(a, b, c, 16);
    mix(b, c, a, 19);
    mix(c, a, b, 4);
  }
  absorb(bytes);
  const auto finish = [](uint32_t& x, uint32_t y, int turn) { x = (x ^ y) - std::rotl(y, turn); };
  finish(c, b, 14);
  finish(a, c, 11);
  finish(b, a, 25);
  finish(c, b, 16);
  finish(a, c, 4);
  finish(b, a, 14);
  finish(c, b, 24);
  return c;
}

Bytes VerifyChecksum(Bytes block, const char* what) {
  ByteReader reader(block, what);
  const Bytes body = reader.Take(block.size() - std::min(block.size(), kChecksumSize));
  if (!MatchesChecksum(reader.Little(kChecksumSize), body)) reader.Fail("its checksum is wrong");
  return body;
}

}  // namespace beacon::hdf5
