#include "array/codecs/fletcher32.h"

#include <algorithm>

#include "array/codecs/byte_reader.h"

namespace beacon {
namespace {

// Modulo 65535, except that only 0 gives 0.
uint64_t Fold(uint64_t sum) { return sum == 0 ? 0 : ((sum - 1) % 0xffff) + 1; }

uint32_t Fletcher32(Bytes bytes) {
  constexpr size_t kBytesBetweenFolds = 1 << 20;
  uint64_t sum = 0;
  uint64_t sum_of_sums = 0;
  while (!bytes.empty()) {
    const Bytes part = bytes.first(std::min(bytes.size(), kBytesBetweenFolds));
    for (size_t i = 0; i + 1 < part.size(); i += 2) sum_of_sums += sum += (part[i] << 8) | part[i + 1];
    if (part.size() % 2 != 0) sum_of_sums += sum += part.back() << 8;
    sum = Fold(sum);
    sum_of_sums = Fold(sum_of_sums);
    bytes = bytes.subspan(part.size());
  }
  return (sum_of_sums << 16) | sum;
}

}  // namespace

Bytes VerifyFletcher32(Bytes in) {
  if (in.size() < 4) throw Error("the chunk is damaged: it is too short for its checksum");
  const Bytes payload = in.first(in.size() - 4);
  const uint64_t stored = LoadLittleEndian(in.last(4));
  const uint32_t sum = Fletcher32(payload);
  // HDF5 before 1.6.3 summed little-endian words on such machines, which swaps the bytes of each half.
  const uint32_t swapped = ((sum & 0x00ff00ff) << 8) | ((sum >> 8) & 0x00ff00ff);
  if (stored != sum && stored != swapped) throw Error("the chunk is damaged: its Fletcher-32 checksum is wrong");
  return payload;
}

}  // namespace beacon
