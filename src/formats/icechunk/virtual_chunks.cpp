#include "formats/icechunk/virtual_chunks.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "common/text.h"
#include "formats/icechunk/metadata_file.h"
#include "storage/glob.h"
#include "storage/guarded_store.h"
#include "storage/url.h"

namespace beacon::icechunk {
namespace {

constexpr size_t kLocation = 5;
constexpr size_t kEtag = 6;
constexpr size_t kModifiedSeconds = 7;
constexpr size_t kCompressedLocation = 8;
constexpr size_t kDictionary = 2;  // In the manifest.

std::string LocationOf(const FlatTable& manifest, const FlatTable& reference) {
  if (reference.Has(kLocation)) return std::string(reference.Text(kLocation));
  const Bytes packed = reference.Vector(kCompressedLocation);
  const Bytes dictionary = manifest.Vector(kDictionary);
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decoder(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string location(8 << 10, '\0');
  const size_t size = ZSTD_decompress_usingDict(decoder.get(), location.data(), location.size(), packed.data(),
                                                packed.size(), dictionary.data(), dictionary.size());
  if (packed.empty() || ZSTD_isError(size) != 0) throw Error("it is damaged: a chunk has no location");
  return location.substr(0, size);
}

// As a store names it.
std::string PathOf(const std::string& location) {
  if (location.starts_with("file://")) return PercentDecoded(location.substr(std::string_view("file://").size()));
  if (!IsUrl(location) || Url(location).is_web()) return location;
  return PercentDecoded(location.starts_with("gcs://") ? "gs" + location.substr(3) : location);
}

bool IsAllowed(const Store& store, const std::string& path, std::span<const std::string> allowed) {
  const std::string decoded = PercentDecoded(path);
  if (std::ranges::count(Split(decoded, "/\\"), "..") > 0 || !(IsUrl(path) || path.starts_with('/'))) return false;
  return std::ranges::any_of(allowed, [&](const std::string& location) {
    const std::string folder = PathOf(location);
    return IsWithin(path, IsUrl(folder) || folder.starts_with('/') ? folder : store.Resolve(folder));
  });
}

void CheckUnchanged(const FileInfo& file, const FlatTable& reference) {
  const auto bare = [](std::string_view etag) { return Split(etag, "\""); };
  // Icechunk makes up such a tag for a local file.
  const std::string etag =
      !file.etag.empty() ? file.etag
                         : std::format("{:x}-{:x}-{:x}", file.identity.second, file.modified_ns / 1000, file.size);
  const auto seconds = reference.Number<uint32_t>(kModifiedSeconds);
  if ((reference.Has(kEtag) && bare(reference.Text(kEtag)) != bare(etag)) ||
      (seconds != 0 && std::cmp_greater(file.modified_ns / 1'000'000'000, seconds)))
    throw Error("{}: it has changed since the repository noted where its chunks are", file.path);
}

}  // namespace

FileInfo FindVirtualFile(const Store& store, const FlatTable& manifest, const FlatTable& reference,
                         std::span<const std::string> allowed) {
  const std::string location = ToValidUtf8(LocationOf(manifest, reference));
  if (location.starts_with("vcc://"))
    throw Error("a virtual chunk is at '{}', but locations relative to a container are not supported", location);
  std::string path = PathOf(location);
  if (!IsAllowed(store, path, allowed)) {
    const std::string shown = WithoutCredentials(location);
    throw Error("a virtual chunk is in '{}'; to allow that, pass virtual_chunks => {}", shown,
                Quoted(FolderOf(shown) + '/', '\''));
  }
  // A server knows its files by their paths from the root.
  if (const std::string root = JoinPath(store.Resolve(""), ""); path.starts_with(root)) path.erase(0, root.size());
  FileInfo file = NeedFile(store, path, 0);
  CheckUnchanged(file, reference);
  return file;
}

}  // namespace beacon::icechunk
