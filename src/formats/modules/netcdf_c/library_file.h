#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "storage/store.h"

namespace beacon::netcdf_c {

// netCDF-c is not thread-safe: every call to it is made while one of these lives.
class LibraryLock {
 public:
  LibraryLock();

 private:
  std::scoped_lock<std::mutex> lock_;
};

// Throws unless `status`, which netCDF-c returned, is success.
void Check(int status);

// A file as netCDF-c sees it: a copy in memory, from its first use until Release. The library never learns a path, as
// it would fetch what looks like a URL and read past the store.
class LibraryFile final : public File {
 public:
  // Throws if the file is above the limit of size.
  explicit LibraryFile(std::shared_ptr<const File> file);
  LibraryFile(const LibraryFile&) = delete;
  LibraryFile& operator=(const LibraryFile&) = delete;
  ~LibraryFile() override;

  void Read(uint64_t offset, MutableBytes out) const override { file_->Read(offset, out); }
  void Release() const override;

  // The library's id of a group, valid while the lock is held.
  int GroupId(const LibraryLock& lock, const std::string& path) const;

 private:
  int Open() const;

  std::shared_ptr<const File> file_;
  mutable std::shared_ptr<const File> image_;
  mutable std::optional<int> root_;
};

}  // namespace beacon::netcdf_c
