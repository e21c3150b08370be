#include "array/codecs/checksums.h"

#include <libdeflate.h>

#include <array>

#include "array/codecs/byte_reader.h"

namespace beacon {
namespace {

constexpr auto kCrc32cOfByte = [] {
  constexpr uint32_t kReflectedPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kReflectedPolynomial);
    table[byte] = crc;
  }
  return table;
}();

#ifdef __x86_64__
// Takes the whole words from the front of `bytes`.
[[gnu::target("sse4.2")]] uint32_t Crc32cOfWords(uint64_t crc, Bytes& bytes) {
  for (; bytes.size() >= sizeof(crc); bytes = bytes.subspan(sizeof(crc))) {
    crc = __builtin_ia32_crc32di(crc, LoadLittleEndian(bytes.first(sizeof(crc))));
  }
  return crc;
}
#endif

uint32_t Crc32c(Bytes bytes) {
  uint32_t crc = ~0U;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = Crc32cOfWords(crc, bytes);
#endif
  for (const uint8_t byte : bytes) crc = (crc >> 8) ^ kCrc32cOfByte[(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t Compute(Checksum kind, Bytes bytes) {
  if (kind == Checksum::kCrc32) return libdeflate_crc32(0, bytes.data(), bytes.size());
  return kind == Checksum::kAdler32 ? libdeflate_adler32(1, bytes.data(), bytes.size()) : Crc32c(bytes);
}

}  // namespace

Bytes VerifyChecksum32(Checksum kind, bool is_at_start, Bytes in) {
  if (in.size() < kChecksumBytes) throw Error("the chunk is damaged: it is too short for its checksum");
  const Bytes payload = in.subspan(is_at_start ? kChecksumBytes : 0, in.size() - kChecksumBytes);
  if (LoadLittleEndian(is_at_start ? in.first(kChecksumBytes) : in.last(kChecksumBytes)) != Compute(kind, payload)) {
    throw Error("the chunk is damaged: its checksum is wrong");
  }
  return payload;
}

}  // namespace beacon
