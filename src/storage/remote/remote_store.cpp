#include "storage/remote/remote_store.h"

#include <filesystem>

#include "common/error.h"
#include "common/text.h"
#include "storage/remote/remote_draft.h"
#include "storage/remote/remote_file.h"

namespace beacon {
namespace {

template <typename Work>
auto Naming(const std::string& path, Work&& work) {
  return WithErrorContext([&] { return path.empty() ? "the root" : WithoutCredentials(path); },
                          std::forward<Work>(work));
}

std::optional<FileInfo> At(std::string path, std::optional<FileInfo> info) {
  if (info) info->path = std::move(path);
  return info;
}

}  // namespace

RemoteStore::RemoteStore(Roots roots, std::vector<Secret> secrets, const std::atomic<bool>& is_cancelled)
    : roots_(std::move(roots)),
      secrets_(std::move(secrets)),
      requests_(std::make_shared<Requests>(is_cancelled)),
      cache_(std::make_shared<RangeCache>(roots_.cache_bytes)) {
  roots_.url = Plain(roots_.url);
}

bool RemoteStore::IsRemote(const std::string& path) const {
  return IsUrl(path) || (!roots_.url.empty() && !path.starts_with('/'));
}

std::string RemoteStore::Plain(const std::string& path) const {
  const SignedUrl url(path);
  if (url.has_credentials()) {
    if (!Url(path).is_web()) throw Error("give the credentials of a bucket with CREATE SECRET, not in its URL");
    const std::scoped_lock lock(mutex_);
    signed_urls_.insert_or_assign(url.plain.substr(0, url.plain.find_last_not_of('/') + 1), url);
  }
  return url.plain;
}

std::string RemoteStore::Resolve(const std::string& path) const {
  if (!IsRemote(path)) return roots_.local->Resolve(path);
  if (IsUrl(path)) return Plain(path);
  const Url root(roots_.url);
  std::string key = JoinPath(root.key, root.is_web() ? PercentEncoded(path, "/") : path);
  if (key == "." || key.ends_with("/.") || key.find("./") != std::string::npos)
    key = std::filesystem::path("/" + key).lexically_normal().string().substr(1);
  return root.origin() + '/' + key;
}

RemotePlace RemoteStore::Locate(const std::string& path) const {
  Url url(Resolve(path));
  RemotePlace place{.requests = requests_, .url = url.origin() + '/' + url.key, .is_web = url.is_web()};
  if (const std::scoped_lock lock(mutex_); !signed_urls_.empty()) {
    for (std::string above = place.url; IsUrl(above); above.erase(above.rfind('/'))) {
      const auto found = signed_urls_.find(above);
      if (found == signed_urls_.end()) continue;
      url.authority.insert(0, found->second.user);
      url.key += found->second.query;
      break;
    }
  }
  place.bucket = OpenBucket(url, secrets_);
  place.key = std::move(url.key);
  return place;
}

RemotePlace RemoteStore::LocateFolder(const std::string& path) const { return Locate(JoinPath(Resolve(path), "")); }

std::optional<FileInfo> RemoteStore::Ask(const RemotePlace& place, uint64_t read_ahead) const {
  constexpr size_t kMostAnswers = 100'000;
  if (std::optional<FileInfo> listed; listings_.Knows(place.url, listed)) return listed;
  std::unique_lock lock(mutex_);
  if (asked_.size() > kMostAnswers) {
    answers_.erase(asked_.front());
    asked_.pop_front();
  }
  std::shared_ptr<Answer>& kept = answers_[place.url];
  if (!kept) {
    kept = std::make_shared<Answer>();
    asked_.push_back(place.url);
  }
  const std::shared_ptr<Answer> answer = kept;
  lock.unlock();
  return answer->Get([&]() -> std::optional<FileInfo> {
    std::optional<ObjectPart> part = requests_->Run([&](const CheckCancelled& check) {
      return place.bucket->Get(place.key, {0, std::max<uint64_t>(read_ahead, 1)}, nullptr, check);
    });
    if (!part) return std::nullopt;
    if (part->offset == 0) RemoteFile(part->object, place, cache_).Keep(std::move(part->bytes));
    return part->object;
  });
}

std::optional<FileInfo> RemoteStore::Probe(const std::string& path, uint64_t read_ahead) const {
  if (!IsRemote(path)) return roots_.local->Probe(path, read_ahead);
  return Naming(path, [&] { return At(Plain(path), Ask(Locate(path), read_ahead)); });
}

// A name tells which to ask for first: the object, or what is below it.
std::optional<FileInfo> RemoteStore::Find(const std::string& path) const {
  FileInfo folder{.is_folder = true};
  const RemotePlace place = Locate(path);
  if (std::optional<FileInfo> listed; listings_.Knows(place.url, listed)) return listed;
  const std::string name = AsciiLower(BaseName(place.url));
  const bool is_folder_name = name.empty() || name.ends_with(".zarr");
  if (place.key.empty() || (place.is_web && is_folder_name)) return folder;
  const auto ask = [&] { return name.empty() ? std::nullopt : Ask(place, RemoteFile::kSmallBytes); };
  if (place.is_web) return ask();
  if (!is_folder_name && name.find('.') != std::string::npos && ask()) return ask();
  try {
    return listings_.HasEntries(LocateFolder(path)) ? folder : ask();
  } catch (const Error&) {
    // The right to read is often given without the right to list.
    if (is_folder_name) return folder;
    if (!ask()) throw;
    return ask();
  }
}

std::optional<FileInfo> RemoteStore::Stat(const std::string& path) const {
  if (!IsRemote(path)) return roots_.local->Stat(path);
  return Naming(path, [&] { return At(Plain(path), Find(path)); });
}

std::vector<FileInfo> RemoteStore::List(const std::string& folder, const ParallelFor& parallel) const {
  if (!IsRemote(folder)) return roots_.local->List(folder, parallel);
  std::vector<FileInfo> entries = Naming(folder, [&] { return listings_.EntriesOf(LocateFolder(folder)); });
  for (FileInfo& entry : entries) entry.path = JoinPath(folder, entry.path);
  return entries;
}

void RemoteStore::ExpectWalk(const std::string& folder) const {
  if (!IsRemote(folder)) return;
  Naming(folder, [&] {
    if (const RemotePlace place = LocateFolder(folder); !place.is_web) listings_.TryWholeTree(place);
  });
}

std::shared_ptr<File> RemoteStore::Open(const FileInfo& info) const {
  if (!IsRemote(info.path)) return roots_.local->Open(info);
  return std::make_shared<RemoteFile>(info, Locate(info.path), cache_);
}

std::unique_ptr<Draft> RemoteStore::Create(const std::string& path) const {
  if (!IsRemote(path)) return roots_.local->Create(path);
  return MakeRemoteDraft(path, Naming(path, [&] { return Locate(path); }));
}

void RemoteStore::Remove(const std::string& path) const {
  if (!IsRemote(path)) {
    roots_.local->Remove(path);
    return;
  }
  Naming(path, [&] {
    const RemotePlace place = Locate(path);
    requests_->Run([&](const CheckCancelled& check) { place.bucket->Delete(place.key, check); });
  });
}

}  // namespace beacon
