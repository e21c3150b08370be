#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "common/once.h"
#include "storage/remote/listings.h"
#include "storage/remote/range_cache.h"
#include "storage/remote/secret.h"
#include "storage/roots.h"

namespace beacon {

// The store of one statement. URLs lead to buckets and web servers, and what they answer is kept, so that the
// statement sees one state of them. Other paths are passed on.
class RemoteStore final : public Store {
 public:
  // `is_cancelled` must last until Close.
  RemoteStore(Roots roots, std::vector<Secret> secrets, const std::atomic<bool>& is_cancelled);

  // Ends all requests.
  void Close() const { requests_->Close(); }

  std::optional<FileInfo> Stat(const std::string& path) const override;
  std::optional<FileInfo> Probe(const std::string& path, uint64_t read_ahead) const override;
  std::vector<FileInfo> List(const std::string& folder, const ParallelFor& parallel) const override;
  using Store::List;
  void ExpectWalk(const std::string& folder) const override;
  bool IsRemote(const std::string& path) const override;
  std::string Resolve(const std::string& path) const override;
  std::shared_ptr<File> Open(const FileInfo& info) const override;
  std::unique_ptr<Draft> Create(const std::string& path) const override;
  void Remove(const std::string& path) const override;

 private:
  using Answer = Once<std::optional<FileInfo>>;

  // The path without its credentials, which are kept for it and all below it.
  std::string Plain(const std::string& path) const;
  RemotePlace Locate(const std::string& path) const;
  RemotePlace LocateFolder(const std::string& path) const;
  std::optional<FileInfo> Ask(const RemotePlace& place, uint64_t read_ahead) const;
  std::optional<FileInfo> Find(const std::string& path) const;

  Roots roots_;
  std::vector<Secret> secrets_;
  std::shared_ptr<Requests> requests_;
  std::shared_ptr<RangeCache> cache_;
  mutable Listings listings_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, SignedUrl> signed_urls_;
  mutable std::map<std::string, std::shared_ptr<Answer>> answers_;
  mutable std::deque<std::string> asked_;  // Their keys, oldest first.
};

}  // namespace beacon
