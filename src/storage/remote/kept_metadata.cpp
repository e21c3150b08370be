#include "storage/remote/kept_metadata.h"

#include <chrono>
#include <format>
#include <mutex>
#include <unordered_map>

#include "storage/remote/remote_file.h"

namespace beacon {
namespace {

constexpr size_t kGenerationBytes = 32 << 20;
constexpr size_t kFileBytes = 8 << 20;

struct KeptFile {
  NamedNodes& RangesOf(Metadata kind) { return kind == Metadata::kHeader ? header : nodes; }

  NamedNodes header;
  NamedNodes nodes;
  size_t bytes = 1024;
  bool has_grown = false;
};

// What is not used while the newer one fills up is dropped.
struct Generations {
  std::mutex mutex;
  std::unordered_map<std::string, KeptFile> newer;
  std::unordered_map<std::string, KeptFile> older;
  size_t newer_bytes = 0;
};

// Locks what is kept of one file.
class Kept {
 public:
  explicit Kept(const FileInfo& info) {
    if (all_.newer_bytes > kGenerationBytes) {
      all_.older = std::exchange(all_.newer, {});
      all_.newer_bytes = 0;
    }
    const std::string key = std::format("{}\n{}\n{}", info.path, info.etag, info.size);
    const auto [place, is_new] = all_.newer.try_emplace(key);
    file_ = &place->second;
    if (auto old = all_.older.extract(key)) *file_ = std::move(old.mapped());
    if (is_new) all_.newer_bytes += file_->bytes;
  }

  KeptFile* operator->() const { return file_; }

  bool Add(Metadata kind, std::string name, std::string bytes) {
    const size_t size = bytes.size() + 128;
    if (file_->bytes + size > kFileBytes || !file_->RangesOf(kind).emplace(std::move(name), std::move(bytes)).second)
      return false;
    file_->bytes += size;
    all_.newer_bytes += size;
    return true;
  }

 private:
  static Generations& All() {
    static Generations& all = *new Generations;  // I/O threads may outlast the statics.
    return all;
  }

  Generations& all_ = All();
  std::scoped_lock<std::mutex> lock_{all_.mutex};
  KeptFile* file_ = nullptr;
};

std::string NameOf(ByteRange range) { return std::format("{} {}", range.offset, range.size); }

}  // namespace

// A small file is fetched whole anyway, and a web server's ETag may be only the second of the last change.
bool KeepsMetadata(const FileInfo& file) {
  if (file.etag.empty() || file.size <= RemoteFile::kSmallBytes) return false;
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(file.changed_ns);
  return age > std::chrono::seconds(2);
}

void ReadMetadata(const File& file, Metadata kind, uint64_t offset, MutableBytes out) {
  if (!KeepsMetadata(file.info())) {
    file.Read(offset, out);
    return;
  }
  const std::string name = NameOf({offset, out.size()});
  if (const Kept kept(file.info()); kept->RangesOf(kind).contains(name)) {
    if (kept->RangesOf(kind).at(name).copy(reinterpret_cast<char*>(out.data()), out.size()) == out.size()) return;
  }
  file.Read(offset, out);
  Kept kept(file.info());
  if (kept.Add(kind, name, std::string(AsText(out))) && kind == Metadata::kChunkIndex) kept->has_grown = true;
}

bool IsNodeAtHand(const File& file, ByteRange range) {
  return !file.is_remote() || (KeepsMetadata(file.info()) && Kept(file.info())->nodes.contains(NameOf(range)));
}

bool HasNodes(const FileInfo& file) { return !Kept(file)->nodes.empty(); }

void RestoreNodes(const FileInfo& file, NamedNodes nodes) {
  Kept kept(file);
  for (auto& [name, bytes] : nodes) kept.Add(Metadata::kChunkIndex, name, std::move(bytes));
}

NamedNodes TakeGrownNodes(const FileInfo& file) {
  const Kept kept(file);
  return std::exchange(kept->has_grown, false) ? kept->nodes : NamedNodes();
}

}  // namespace beacon
