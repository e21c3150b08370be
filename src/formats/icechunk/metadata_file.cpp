#include "formats/icechunk/metadata_file.h"

#include <algorithm>

#include "array/codecs/byte_reader.h"
#include "array/codecs/compressors.h"

namespace beacon::icechunk {
namespace {

constexpr std::string_view kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr size_t kIdBytes = 12;
constexpr size_t kIdDigits = 20;

Buffer Unwrap(Bytes bytes, FileKind kind) {
  constexpr std::string_view kMagic = "ICE\xF0\x9F\xA7\x8A\x43HUNK";
  constexpr size_t kWriterNameBytes = 24;
  constexpr uint64_t kMostBytes = uint64_t{1} << 31;
  if (!AsText(bytes).starts_with(kMagic)) throw Error("it lacks Icechunk's signature");
  ByteReader reader(bytes, "it");
  reader.Skip(kMagic.size() + kWriterNameBytes);
  if (const int version = reader.Byte(); version != 1 && version != 2)
    throw Error("version {} of Icechunk's specification is not supported", version);
  if (reader.Byte() != static_cast<uint8_t>(kind)) reader.Fail("it is another kind of file");
  const int compression = reader.Byte();
  if (compression > 1) throw Error("the compression {} is not supported", compression);
  return compression == 1 ? DecodeZstdOfUnknownSize(reader.rest(), kMostBytes) : Buffer(reader.rest());
}

}  // namespace

Buffer ReadMetadata(const Store& store, const FileInfo& file, FileKind kind) {
  return WithErrorContext([&] { return file.path; },
                          [&] { return Unwrap(ReadWhole(store, file, uint64_t{1} << 31).bytes(), kind); });
}

FileInfo NeedFile(const Store& store, const std::string& path, uint64_t read_ahead) {
  std::optional<FileInfo> file = store.Probe(path, read_ahead);
  if (!file || file->is_folder) throw Error("{}: the snapshot needs this file, but it is gone", path);
  return std::move(*file);
}

std::string IdAt(const FlatTable& table, size_t slot) {
  const Bytes id = table.Struct(slot, kIdBytes);
  std::string text;
  for (size_t bit = 0; bit < 5 * kIdDigits; bit += 5) {
    const unsigned pair = (id[bit / 8] << 8) | ((bit / 8) + 1 < kIdBytes ? id[(bit / 8) + 1] : 0);
    text += kDigits[(pair >> (11 - (bit % 8))) % kDigits.size()];
  }
  return text;
}

std::string CheckedId(std::string_view text) {
  std::string id(text);
  std::ranges::transform(id, id.begin(), [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; });
  if (id.size() != kIdDigits || id.find_first_not_of(kDigits) != std::string::npos)
    throw Error("'{}' is not the id of a snapshot, which has 20 letters and digits", text);
  return id;
}

}  // namespace beacon::icechunk
