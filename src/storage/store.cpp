#include "storage/store.h"

#include "common/error.h"

namespace beacon {

void File::CheckRange(ByteRange range) const {
  if (range.offset > size() || range.size > size() - range.offset) {
    throw Error("the file is truncated or damaged: it has {} bytes, but {} are needed at offset {}", size(), range.size,
                range.offset);
  }
}

std::string JoinPath(const std::string& folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path = folder;
  if (!path.empty() && !path.ends_with('/')) path += '/';
  path += name;
  return path;
}

Buffer ReadWhole(const Store& store, const FileInfo& info, uint64_t limit) {
  if (info.size > limit) throw Error("{} bytes of metadata are more than the limit of {} MiB", info.size, limit >> 20);
  Buffer bytes;
  store.Open(info)->Read(0, bytes.Reset(info.size));
  return bytes;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace beacon
