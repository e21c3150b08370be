#include "storage/remote/kept_metadata.h"

#include <chrono>
#include <format>
#include <mutex>
#include <unordered_map>

#include "storage/remote/remote_file.h"

namespace beacon {
namespace {

// Two generations: what is not used while the newer one fills up is dropped.
class Kept {
 public:
  static constexpr size_t kGenerationBytes = 32 << 20;

  static Kept& Instance() {
    static Kept& kept = *new Kept;  // I/O threads may outlast the statics.
    return kept;
  }

  bool Find(const std::string& key, MutableBytes out) {
    const std::scoped_lock lock(mutex_);
    if (auto old = older_.extract(key)) Insert(key, std::move(old.mapped()));
    const auto found = newer_.find(key);
    if (found != newer_.end()) found->second.copy(reinterpret_cast<char*>(out.data()), out.size());
    return found != newer_.end();
  }

  void Add(const std::string& key, Bytes bytes) {
    const std::scoped_lock lock(mutex_);
    Insert(key, std::string(AsText(bytes)));
  }

 private:
  void Insert(const std::string& key, std::string bytes) {
    if (newer_bytes_ > kGenerationBytes) {
      older_ = std::exchange(newer_, {});
      newer_bytes_ = 0;
    }
    newer_bytes_ += key.size() + bytes.size();
    newer_.emplace(key, std::move(bytes));
  }

  std::mutex mutex_;
  std::unordered_map<std::string, std::string> newer_;
  std::unordered_map<std::string, std::string> older_;
  size_t newer_bytes_ = 0;
};

// Empty for what is not kept. A small file is fetched whole anyway, and a web server's ETag may be only the second of
// the last change.
std::string KeyOf(const File& file, ByteRange range) {
  const FileInfo& info = file.info();
  if (!file.is_remote() || info.etag.empty() || info.size <= RemoteFile::kSmallBytes ||
      range.size > Kept::kGenerationBytes / 8)
    return "";
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(info.changed_ns);
  if (age < std::chrono::seconds(2)) return "";
  return std::format("{}\n{}\n{} {} {}", info.path, info.etag, info.size, range.offset, range.size);
}

}  // namespace

void ReadMetadata(const File& file, uint64_t offset, MutableBytes out) {
  const std::string key = KeyOf(file, {offset, out.size()});
  if (!key.empty() && Kept::Instance().Find(key, out)) return;
  file.Read(offset, out);
  if (!key.empty()) Kept::Instance().Add(key, out);
}

bool IsMetadataAtHand(const File& file, ByteRange range) {
  const std::string key = KeyOf(file, range);
  return !file.is_remote() || (!key.empty() && Kept::Instance().Find(key, {}));
}

}  // namespace beacon
