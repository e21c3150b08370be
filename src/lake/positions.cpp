#include "lake/positions.h"

#include <libdeflate.h>

#include <array>

#include "array/codecs/byte_reader.h"
#include "lake/snapshot.h"

namespace beacon::lake {

Positions DecodeDeletionVector(Bytes body) {
  constexpr uint64_t kMagic = 0x6439D3D1;
  ByteReader reader(body, "the deletion vector");
  if (reader.Little(4) != kMagic) reader.Fail("it lacks its magic number");
  Positions positions;
  for (uint64_t buckets = reader.Little(8); buckets > 0; --buckets) {
    const uint64_t high = reader.Little(4) << 32;
    const std::string_view rest = AsText(reader.rest());
    const size_t size = roaring::api::roaring_bitmap_portable_deserialize_size(rest.data(), rest.size());
    roaring::api::roaring_bitmap_t* parsed =
        // NOLINTNEXTLINE(*-stringview-data-usage): the size goes with it.
        size > 0 ? roaring::api::roaring_bitmap_portable_deserialize_safe(rest.data(), size) : nullptr;
    if (parsed == nullptr) reader.Fail("it is not a Roaring bitmap");
    const char* cause = nullptr;
    const bool is_valid = roaring::api::roaring_bitmap_internal_validate(parsed, &cause);
    roaring::Roaring low(parsed);
    if (!is_valid) reader.Fail(cause);
    // No Parquet file has four billion rows.
    if (high != 0 && !low.isEmpty()) reader.Fail("it names a row beyond the end of any file");
    positions |= Positions(std::move(low));
    reader.Skip(size);
  }
  return positions;
}

Positions ReadDeletionVector(const Store& store, const std::string& path, uint64_t offset) {
  const std::shared_ptr<const File> file = store.Open(NeedFile(store, path));
  return WithErrorContext([&] { return path; },
                          [&] {
                            std::array<uint8_t, 4> length{};
                            file->Read(offset, length);
                            const uint64_t size = LoadBigEndian(length);
                            file->CheckRange({offset + length.size(), size + sizeof(uint32_t)});
                            Buffer bytes;
                            file->Read(offset + length.size(), bytes.Reset(size + sizeof(uint32_t)));
                            if (libdeflate_crc32(0, bytes.data(), size) != LoadBigEndian(bytes.bytes().subspan(size)))
                              throw Error("the deletion vector is damaged: its checksum is wrong");
                            return DecodeDeletionVector(bytes.bytes().first(size));
                          });
}

}  // namespace beacon::lake
