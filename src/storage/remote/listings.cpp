#include "storage/remote/listings.h"

#include <algorithm>

#include "common/error.h"

namespace beacon {
namespace {

// With paths below the folder. It may hold an object of its own name, which only marks it.
ListingPage PageOf(const RemotePlace& folder, bool is_flat, const std::string& token) {
  ListingPage page = folder.requests->Run(
      [&](const CheckCancelled& check) { return folder.bucket->List(folder.key, is_flat, token, check); });
  if (!token.empty() && page.next == token) throw Error("the server sends the same page of the listing again");
  for (FileInfo& entry : page.entries) {
    if (!entry.path.starts_with(folder.key)) throw Error("the server lists '{}', which is elsewhere", entry.path);
    entry.path.erase(0, folder.key.size());
  }
  std::erase_if(page.entries, [](const FileInfo& entry) { return entry.path.empty(); });
  return page;
}

// The folder between the slashes of `a//b` has no name, so it keeps its slash.
FileInfo Subfolder(std::string_view name_and_slash) {
  return {.path = std::string(name_and_slash.substr(0, std::max<size_t>(name_and_slash.size() - 1, 1))),
          .is_folder = true};
}

}  // namespace

void Listings::Folder::Finish() {
  std::ranges::sort(entries, {}, [](const FileInfo& entry) {
    return std::pair<std::string_view, bool>(entry.path, !entry.is_folder);
  });
  // An empty object with the name of a folder marks it too.
  const auto is_same = [](const FileInfo& first, const FileInfo& second) {
    return first.path == second.path && (first.is_folder == second.is_folder || second.size == 0);
  };
  entries.erase(std::ranges::unique(entries, is_same).begin(), entries.end());
  is_finished = true;
}

Listings::Folder& Listings::FolderAt(const std::string& url) {
  const std::scoped_lock lock(mutex_);
  return folders_[url];
}

void Listings::AddPage(const RemotePlace& place, Folder& folder) {
  ListingPage page = PageOf(place, false, folder.next_page);
  for (FileInfo& entry : page.entries)
    folder.entries.push_back(entry.path.ends_with('/') ? Subfolder(entry.path) : std::move(entry));
  folder.next_page = page.next;
  if (page.next.empty()) folder.Finish();
}

bool Listings::HasEntries(const RemotePlace& folder) {
  Folder& known = FolderAt(folder.url);
  const std::scoped_lock lock(known.listing);
  while (known.entries.empty() && !known.is_finished) AddPage(folder, known);
  return !known.entries.empty();
}

std::vector<FileInfo> Listings::EntriesOf(const RemotePlace& folder) {
  Folder& known = FolderAt(folder.url);
  const std::scoped_lock lock(known.listing);
  while (!known.is_finished) AddPage(folder, known);
  return known.entries;
}

void Listings::TryWholeTree(const RemotePlace& folder) {
  constexpr int kMostPages = 3;
  Folder& top = FolderAt(folder.url);
  if (const std::scoped_lock lock(top.listing); top.is_finished || !top.entries.empty()) return;
  std::map<std::string, std::vector<FileInfo>> tree{{"", {}}};
  ListingPage page;
  for (int count = 0; count == 0 || !page.next.empty(); ++count) {
    if (count == kMostPages) return;
    page = PageOf(folder, true, page.next);
    for (FileInfo& entry : page.entries) {
      size_t start = 0;
      for (size_t end = entry.path.find('/') + 1; end > 0; end = entry.path.find('/', start) + 1) {
        if (tree.try_emplace(entry.path.substr(0, end)).second)
          tree[entry.path.substr(0, start)].push_back(Subfolder(entry.path.substr(start, end - start)));
        start = end;
      }
      std::vector<FileInfo>& siblings = tree[entry.path.substr(0, start)];
      if (!entry.path.erase(0, start).empty()) siblings.push_back(std::move(entry));
    }
  }
  for (auto& [path, entries] : tree) {
    Folder& known = FolderAt(folder.url + path);
    const std::scoped_lock lock(known.listing);
    if (known.is_finished) continue;
    known.entries = std::move(entries);
    known.Finish();
  }
}

bool Listings::Knows(const std::string& url, std::optional<FileInfo>& entry) {
  const std::string_view name = BaseName(url);
  const std::scoped_lock lock(mutex_);
  const auto folder = folders_.find(url.substr(0, url.size() - name.size()));
  if (name.empty() || folder == folders_.end() || !folder->second.is_finished) return false;
  const auto found = std::ranges::equal_range(folder->second.entries, name, {},
                                              [](const FileInfo& other) { return std::string_view(other.path); });
  entry = found.empty() ? std::nullopt : std::optional(found.back());
  return true;
}

}  // namespace beacon
