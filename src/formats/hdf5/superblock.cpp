#include "formats/hdf5/superblock.h"

#include <algorithm>

namespace beacon::hdf5 {
namespace {

constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
constexpr const char* kWhat = "the superblock";

Superblock ReadSuperblock(MetadataReader& reader, uint64_t start) {
  constexpr uint64_t kLargest = 128;
  const uint64_t file_size = reader.file()->size();
  const Bytes bytes = reader.Read(start, std::min(kLargest, file_size - start));
  Cursor head(bytes, {}, kWhat);
  head.Expect(kSignature);
  const uint8_t version = head.Version(0, 3);
  if (version < 2) head.Skip(4);  // The versions of other structures.
  const Addressing addressing{.base = start, .address_size = head.Byte(), .length_size = head.Byte()};
  for (const uint8_t size : {addressing.address_size, addressing.length_size}) {
    if (size != 2 && size != 4 && size != 8) head.Fail(std::format("addresses cannot have {} bytes", size));
  }
  head.Skip(version < 2 ? 9 + (4 * version) : 1);  // The widths of B-trees, and flags.

  // Addresses count from the superblock even if the stated base differs, as it does once a user block is prepended.
  Cursor fields(head.rest(), addressing, kWhat);
  const uint64_t stated_base = fields.Little(addressing.address_size);
  Superblock superblock{.addressing = addressing};
  const uint64_t extension = fields.Address();
  const uint64_t stated_end = fields.Little(addressing.address_size);
  if (version < 2) fields.Skip(addressing.address_size + addressing.length_size);  // The driver, and the root's name.
  superblock.root = fields.Address();
  if (version >= 2) {
    superblock.extension = extension;
    fields.Skip(kChecksumSize);
    VerifyChecksum(bytes.first(bytes.size() - fields.rest().size()), kWhat);
  }
  if (stated_end < stated_base) fields.Fail("the file ends before it starts");
  const uint64_t end = CheckedAdd(stated_end - stated_base, start);
  if (end > file_size) throw Error("the file is truncated: it has {} of its {} bytes", file_size, end);
  return superblock;
}

}  // namespace

std::optional<Superblock> FindSuperblock(MetadataReader& reader) {
  constexpr uint64_t kSmallestUserBlock = 512;
  for (uint64_t start = 0; start + kSignature.size() <= reader.file()->size();
       start = std::max(2 * start, kSmallestUserBlock)) {
    if (AsText(reader.Read(start, kSignature.size())) == kSignature) return ReadSuperblock(reader, start);
  }
  return std::nullopt;
}

}  // namespace beacon::hdf5
