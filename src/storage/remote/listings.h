#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/remote/requests.h"

namespace beacon {

// The folders of buckets that one statement has listed. A folder's key is empty or ends with a slash. An entry's path
// is its name. Thread-safe.
class Listings {
 public:
  // Asks for one page at most, unless it is empty.
  bool HasEntries(const RemotePlace& folder);

  // In the order of their names.
  std::vector<FileInfo> EntriesOf(const RemotePlace& folder);

  // Lists all folders below this one at once, if that takes only a few pages. Larger trees are faster by folder, in
  // parallel.
  void TryWholeTree(const RemotePlace& folder);

  // False unless the folder of `url` has been listed. Then `entry` is what has that name, if anything.
  bool Knows(const std::string& url, std::optional<FileInfo>& entry);

 private:
  struct Folder {
    void Finish();

    std::mutex listing;
    std::vector<FileInfo> entries;
    std::string next_page;
    std::atomic<bool> is_finished = false;
  };

  Folder& FolderAt(const std::string& url);
  static void AddPage(const RemotePlace& place, Folder& folder);

  std::mutex mutex_;
  std::map<std::string, Folder> folders_;
};

}  // namespace beacon
