#include "formats/hdf5/external_storage.h"

#include <algorithm>

#include "common/text.h"
#include "formats/hdf5/links.h"

namespace beacon::hdf5 {
namespace {

struct Part {
  std::shared_ptr<const File> file;
  uint64_t offset = 0;  // In that file.
  uint64_t start = 0;   // In the whole.
  uint64_t end = 0;
};

class JoinedFile final : public File {
 public:
  JoinedFile(std::vector<Part> parts, uint64_t size) : File({.size = size}), parts_(std::move(parts)) {}

  void Read(uint64_t offset, MutableBytes out) const override {
    CheckRange({offset, out.size()});
    for (auto part = std::ranges::upper_bound(parts_, offset, {}, &Part::end); !out.empty(); ++part) {
      const MutableBytes piece = out.first(std::min<uint64_t>(out.size(), part->end - offset));
      WithErrorContext([&] { return part->file->info().path; },
                       [&] { part->file->Read(part->offset + (offset - part->start), piece); });
      offset += piece.size();
      out = out.subspan(piece.size());
      // There may be more parts than descriptors.
      if (offset == part->end) part->file->Release();
    }
  }

  void Release() const override {
    for (const Part& part : parts_) part.file->Release();
  }

 private:
  std::vector<Part> parts_;
};

std::shared_ptr<const File> OpenBeside(const Store& store, const FileInfo& owner, const std::string& path) {
  if (path.starts_with('/') || path.find(':') != std::string::npos || std::ranges::count(Split(path, "/"), "..") > 0) {
    throw Error("only paths in or below the file's own folder are followed");
  }
  const std::optional<FileInfo> info = store.Stat(owner.path.substr(0, owner.path.rfind('/') + 1) + path);
  if (!info || info->is_folder) throw Error("there is no such file");
  return store.Open(*info);
}

}  // namespace

std::vector<ExternalSegment> ParseExternalSegments(const Source& source, Bytes message) {
  constexpr const char* kWhat = "a list of external files";
  Cursor fields = source.Over(message, kWhat);
  fields.Version(1, 1);
  fields.Skip(5);  // Reserved bytes, and the number of slots allocated.
  const uint64_t count = fields.Little(2);
  const Bytes names = ReadLocalHeap(source, fields.Address());
  std::vector<ExternalSegment> segments;
  while (segments.size() < count) {
    Cursor name = source.Over(names, kWhat);
    name.Skip(fields.Length());
    segments.push_back({CleanText(name.TerminatedText()), {fields.Length(), fields.Length()}});
    source.reader.Charge(sizeof(ExternalSegment) + segments.back().path.size());
  }
  return segments;
}

std::shared_ptr<const File> JoinSegments(const Store& store, const FileInfo& owner,
                                         const std::vector<ExternalSegment>& segments, uint64_t size) {
  std::vector<Part> parts;
  uint64_t joined = 0;
  for (const ExternalSegment& segment : segments) {
    const ByteRange range{segment.range.offset, std::min(segment.range.size, size - joined)};
    if (range.size == 0) continue;
    const auto add = [&] {
      parts.push_back({OpenBeside(store, owner, segment.path), range.offset, joined, joined + range.size});
      parts.back().file->CheckRange(range);
    };
    WithErrorContext([&] { return std::format("'{}'", segment.path); }, add);
    joined += range.size;
  }
  if (joined < size) throw Error("they are listed with {} bytes, but {} are needed", joined, size);
  return std::make_shared<JoinedFile>(std::move(parts), size);
}

}  // namespace beacon::hdf5
