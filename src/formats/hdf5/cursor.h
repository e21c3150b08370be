#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>

#include "array/codecs/byte_reader.h"
#include "common/checked.h"
#include "formats/metadata_reader.h"

// The layouts in this folder are those of the HDF5 File Format Specification, version 4.0. All are little-endian.
namespace beacon::hdf5 {

inline constexpr uint64_t kNoAddress = std::numeric_limits<uint64_t>::max();
inline constexpr uint64_t kChecksumSize = 4;
// A signature and a version.
inline constexpr uint64_t kPrefixSize = 5;

// How one file writes its addresses and lengths.
struct Addressing {
  uint64_t base = 0;  // The size of the user block, which addresses do not count.
  uint8_t address_size = 8;
  uint8_t length_size = 8;
};

// Takes the fields of a structure from its bytes.
class Cursor : public ByteReader {
 public:
  Cursor(Bytes bytes, const Addressing& addressing, const char* what)
      : ByteReader(bytes, what), addressing_(addressing) {}

  // An offset in the file, or kNoAddress.
  uint64_t Address() {
    const uint64_t address = Widened(addressing_.address_size);
    return address == kNoAddress ? kNoAddress : CheckedAdd(address, addressing_.base);
  }
  uint64_t Length() { return Little(addressing_.length_size); }

  // A number of `width` bytes, but all ones if they are all ones.
  uint64_t Widened(size_t width) {
    const uint64_t value = Little(width);
    return value == kNoAddress >> (64 - (8 * width)) ? kNoAddress : value;
  }

  void Expect(std::string_view signature) {
    if (AsText(Take(signature.size())) != signature) Fail("its signature is wrong");
  }

  uint8_t Version(uint8_t lowest, uint8_t highest) {
    const uint8_t version = Byte();
    if (version < lowest || version > highest) Fail(std::format("it has the unknown version {}", version));
    return version;
  }

  // The start of most of the newer structures.
  void ExpectPrefix(std::string_view signature) {
    Expect(signature);
    Version(0, 0);
  }

  const Addressing& addressing() const { return addressing_; }

 private:
  Addressing addressing_;
};

constexpr bool HasBit(uint64_t flags, int bit) { return ((flags >> bit) & 1) != 0; }

// Rounded down; 0 for 0.
constexpr uint64_t Log2(uint64_t value) { return std::bit_width(value | 1) - 1; }

// The size of a field whose largest value is `most`.
constexpr size_t WidthOf(uint64_t most) { return (Log2(most) / 8) + 1; }

constexpr uint64_t PaddingTo8(uint64_t size) { return (8 - (size % 8)) % 8; }

// Bob Jenkins's lookup3 hash, which is the checksum of all metadata.
uint32_t Lookup3(Bytes bytes);

// `block` without the checksum at its end. Throws if that is wrong.
Bytes VerifyChecksum(Bytes block, const char* what);

// The metadata of a file that is being opened.
struct Source {
  MetadataReader& reader;
  Addressing addressing;

  Cursor Over(Bytes bytes, const char* what) const { return {bytes, addressing, what}; }
  Cursor At(uint64_t address, uint64_t size, const char* what) const { return Over(reader.Read(address, size), what); }
  // For `size` bytes that a checksum follows.
  Cursor Checked(uint64_t address, uint64_t size, const char* what) const {
    return Over(VerifyChecksum(reader.Read(address, CheckedAdd(size, kChecksumSize)), what), what);
  }
};

// A fuzzer must get past it, as an attacker would.
inline bool MatchesChecksum([[maybe_unused]] uint64_t checksum, [[maybe_unused]] Bytes bytes) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  return true;
#else
  return checksum == Lookup3(bytes);
#endif
}

}  // namespace beacon::hdf5
