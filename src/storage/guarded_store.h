#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "auth/rights.h"
#include "storage/store.h"

namespace beacon {

// The part of the local disk that a server's statements can reach. All paths are absolute, and without links.
struct Confinement {
  std::string root;                       // Empty if the root is a URL.
  std::string root_url;                   // Empty if it is a folder.
  std::vector<std::string> link_folders;  // Where else a link in the root may lead.
  std::vector<std::string> hidden;        // The server's own files, which may lie in the root.
};

bool IsWithin(std::string_view path, std::string_view folder);

// What has been read through some stores. Thread-safe.
class ReadLog {
 public:
  static constexpr size_t kMostPaths = 100;

  void AddPath(const std::string& path);
  std::set<std::string> paths() const;

  std::atomic<uint64_t> bytes = 0;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> paths_;
};

// A store as one principal may see it. Lists leave out what may not be read; all else throws Denied for it, so that
// a refused chunk never passes for an absent one. Only the admin writes.
class GuardedStore final : public Store {
 public:
  struct Options {
    std::string output;  // A path of the server's choice, which the statement may write whoever runs it.
    std::shared_ptr<ReadLog> log;
    std::function<void(const std::string&)> notify;
  };

  // `confinement` must outlive it.
  GuardedStore(std::shared_ptr<const Store> inner, const Confinement& confinement, Rights rights, Options options);

  std::optional<FileInfo> Stat(const std::string& path) const override;
  std::optional<FileInfo> Probe(const std::string& path, uint64_t read_ahead) const override;
  std::vector<FileInfo> List(const std::string& folder, const ParallelFor& parallel) const override;
  using Store::List;
  void ExpectWalk(const std::string& folder) const override;
  bool IsRemote(const std::string& path) const override { return inner_->IsRemote(path); }
  std::string Resolve(const std::string& path) const override { return inner_->Resolve(path); }
  std::shared_ptr<File> Open(const FileInfo& info) const override;
  std::unique_ptr<Draft> Create(const std::string& path) const override;
  void Remove(const std::string& path) const override;

 private:
  // Where a path leads.
  struct Place {
    std::string spelled;  // From the root, or a URL.
    std::string name;     // The same, after those links that stay in the root.
    std::string real;     // On the disk; empty for a remote one.
    bool is_outside = false;
  };

  std::string Spelling(const std::string& path) const;
  Place FolderPlace(const std::string& spelled) const;
  Place Child(const Place& folder, std::string_view name, bool may_be_link) const;
  bool Allows(const Place& place, bool is_folder) const;
  // Throws unless the principal could read it as a file, or enter it as a folder.
  Place Locate(const std::string& path, bool may_be_link = true) const;
  std::optional<FileInfo> Checked(const std::string& path, const std::function<std::optional<FileInfo>()>& ask) const;
  void CheckWritable(const std::string& path) const;

  std::shared_ptr<const Store> inner_;
  const Confinement& confinement_;
  Rights rights_;
  Options options_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Place> folders_;
};

}  // namespace beacon
