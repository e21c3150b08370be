#include "storage/guarded_store.h"

#include <algorithm>
#include <climits>
#include <filesystem>

#include "auth/denied.h"
#include "common/text.h"
#include "storage/glob.h"
#include "storage/url.h"

namespace beacon {
namespace {

constexpr size_t kMostKeptFolders = 10'000;

class CountedFile final : public File {
 public:
  CountedFile(std::shared_ptr<File> inner, std::shared_ptr<ReadLog> log)
      : File(inner->info()), inner_(std::move(inner)), log_(std::move(log)) {}

  void Read(uint64_t offset, MutableBytes out) const override {
    inner_->Read(offset, out);
    log_->bytes.fetch_add(out.size(), std::memory_order_relaxed);
  }
  bool is_remote() const override { return inner_->is_remote(); }
  void Prefetch(std::span<const ByteRange> ranges) const override { inner_->Prefetch(ranges); }
  void Release() const override { inner_->Release(); }

 private:
  std::shared_ptr<File> inner_;
  std::shared_ptr<ReadLog> log_;
};

std::string Below(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  return std::string(path.substr(path.starts_with('/') ? 1 : 0));
}

bool IsWithinAny(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return IsWithin(path, folder); });
}

[[noreturn]] void Refuse(const std::string& path) {
  throw Denied(std::format("'{}' does not exist, or you may not read it", WithoutCredentials(path)));
}

[[noreturn]] void RefuseOutside(const std::string& path) {
  throw Denied(std::format("'{}' is outside the root", path));
}

}  // namespace

bool IsWithin(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

void ReadLog::AddPath(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (paths_.size() < kMostPaths) paths_.insert(WithoutCredentials(path));
}

std::set<std::string> ReadLog::paths() const {
  const std::scoped_lock lock(mutex_);
  return paths_;
}

GuardedStore::GuardedStore(std::shared_ptr<const Store> inner, const Confinement& confinement, Rights rights,
                           Options options)
    : inner_(std::move(inner)), confinement_(confinement), rights_(std::move(rights)), options_(std::move(options)) {}

std::string GuardedStore::Spelling(const std::string& path) const {
  std::string given = path;
  if (IsUrl(path)) {
    if (!rights_.may_name_urls()) throw Denied("only the admin may name a URL");
    given = SignedUrl(path).plain;
    if (!IsWithin(given, confinement_.root_url)) return given;
    given = Below(given, confinement_.root_url);
  } else if (path.starts_with('/')) {
    // To others, where the root lies is no business.
    if (!rights_.may_name_urls() || !IsWithin(path, confinement_.root)) RefuseOutside(path);
    given = Below(path, confinement_.root);
  }
  if (given.size() > PATH_MAX) throw Error("a path cannot be longer than {} bytes", PATH_MAX);
  if (given.find('\0') != std::string::npos) throw Error("a path cannot contain a NUL character");
  std::string spelled;
  // Azure takes a backslash for a slash.
  for (const std::string_view part : Split(given, confinement_.root.empty() ? "/\\" : "/")) {
    if (part == "..") throw Denied(std::format("'{}' has '..', which a server does not follow", path));
    if (part != ".") spelled = JoinPath(spelled, part);
  }
  return spelled;
}

GuardedStore::Place GuardedStore::Child(const Place& folder, std::string_view name, bool may_be_link) const {
  Place place{JoinPath(folder.spelled, name), JoinPath(folder.name, name), "", folder.is_outside};
  if (folder.real.empty() || folder.is_outside) return place;
  place.real = JoinPath(folder.real, name);
  std::error_code error;
  if (may_be_link && std::filesystem::is_symlink(place.real, error)) {
    // A link that leads nowhere stays as it is, and cannot be read.
    if (const auto target = std::filesystem::canonical(place.real, error); !error) place.real = target;
    if (IsWithin(place.real, confinement_.root)) {
      place.name = Below(place.real, confinement_.root);
    } else {
      place.is_outside = !IsWithinAny(place.real, confinement_.link_folders);
    }
  }
  return place;
}

GuardedStore::Place GuardedStore::FolderPlace(const std::string& spelled) const {
  if (IsUrl(spelled) || confinement_.root.empty()) return {spelled, spelled};
  const std::scoped_lock lock(mutex_);
  if (const auto known = folders_.find(spelled); known != folders_.end()) return known->second;
  Place place{.real = confinement_.root};
  for (const std::string_view part : Split(spelled, "/")) place = Child(place, part, true);
  if (folders_.size() >= kMostKeptFolders) folders_.clear();
  return folders_[spelled] = place;
}

// It needs a grant where it really is, and no denial under either name.
bool GuardedStore::Allows(const Place& place, bool is_folder) const {
  if (place.is_outside || IsWithinAny(place.real, confinement_.hidden)) return false;
  const auto allows = [&](const std::string& path) {
    return is_folder ? rights_.MayEnter(path) : rights_.MayRead(path);
  };
  return allows(place.name) && (place.spelled == place.name || !rights_.IsDenied(place.spelled));
}

GuardedStore::Place GuardedStore::Locate(const std::string& path, bool may_be_link) const {
  const std::string spelled = Spelling(path);
  Place place = spelled.empty() || IsUrl(spelled)
                    ? FolderPlace(spelled)
                    : Child(FolderPlace(FolderOf(spelled)), BaseName(spelled), may_be_link);
  if (place.is_outside && rights_.MayRead(spelled)) RefuseOutside(path);
  if (!Allows(place, true)) Refuse(path);
  return place;
}

std::optional<FileInfo> GuardedStore::Checked(const std::string& path,
                                              const std::function<std::optional<FileInfo>()>& ask) const {
  if (!options_.output.empty() && path == options_.output) return ask();
  const Place place = Locate(path);
  std::optional<FileInfo> info = ask();
  if (!(info && info->is_folder) && !Allows(place, false)) Refuse(path);
  if (info && info->is_stream) throw Error("{}: a server does not use pipes and devices", path);
  return info;
}

std::optional<FileInfo> GuardedStore::Stat(const std::string& path) const {
  return Checked(path, [&] { return inner_->Stat(path); });
}

std::optional<FileInfo> GuardedStore::Probe(const std::string& path, uint64_t read_ahead) const {
  return Checked(path, [&] { return inner_->Probe(path, read_ahead); });
}

std::vector<FileInfo> GuardedStore::List(const std::string& folder, const ParallelFor& parallel) const {
  if (!options_.output.empty() && folder == options_.output) return {};
  const Place place = Locate(folder);
  std::vector<FileInfo> entries = inner_->List(folder, parallel);
  std::erase_if(entries, [&](const FileInfo& entry) {
    const Place child = Child(place, BaseName(entry.path), entry.is_link);
    if (child.is_outside && rights_.MayRead(child.spelled) && options_.notify)
      options_.notify(std::format("{} is left out: it is a link that leads outside the root", entry.path));
    return entry.is_stream || !Allows(child, entry.is_folder);
  });
  return entries;
}

void GuardedStore::ExpectWalk(const std::string& folder) const {
  Locate(folder);
  inner_->ExpectWalk(folder);
}

std::shared_ptr<File> GuardedStore::Open(const FileInfo& info) const {
  if (!Allows(Locate(info.path), false)) Refuse(info.path);
  if (!options_.log) return inner_->Open(info);
  options_.log->AddPath(info.path);
  return std::make_shared<CountedFile>(inner_->Open(info), options_.log);
}

void GuardedStore::CheckWritable(const std::string& path) const {
  if (!options_.output.empty() && path == options_.output) return;
  if (!rights_.is_admin()) throw Denied("only the admin writes");
  if (Locate(path).spelled.empty()) throw Error("the root itself cannot be replaced");
}

std::unique_ptr<Draft> GuardedStore::Create(const std::string& path) const {
  CheckWritable(path);
  return inner_->Create(path);
}

void GuardedStore::Remove(const std::string& path) const {
  CheckWritable(path);
  inner_->Remove(path);
}

}  // namespace beacon
