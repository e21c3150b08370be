#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/buffer.h"
#include "common/parallel.h"
#include "storage/draft.h"

namespace beacon {

// One version of a file, or a folder.
struct FileInfo {
  std::string path;  // As the user would write it: relative to the root, or absolute.
  uint64_t size = 0;
  int64_t modified_ns = 0;
  bool is_folder = false;
  bool is_link = false;
  bool is_stream = false;  // A pipe or a device.
  // The device and inode, which tell a folder that is reached again through a link. Zeros where there are no links.
  std::pair<uint64_t, uint64_t> identity;
  int64_t changed_ns = 0;  // When anything about it last changed, by a clock that programs cannot set.
  std::string etag;        // Of an object in a bucket.
};

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// The version of a file that a FileInfo describes. Thread-safe. Its errors leave the path to the caller.
class File {
 public:
  explicit File(FileInfo info) : info_(std::move(info)) {}
  virtual ~File() = default;

  // Throws if the range ends past the end of the file. Call it before allocating for a range that a file supplied.
  void CheckRange(ByteRange range) const;

  // Fills all of `out`. Throws if the file is too short or is no longer this version.
  virtual void Read(uint64_t offset, MutableBytes out) const = 0;

  // Whether each read costs a round trip, so that Prefetch is worth the trouble of knowing the ranges.
  virtual bool is_remote() const { return false; }

  // Says that these ranges will be read soon. It does not wait for them, and leaves any error to the read.
  virtual void Prefetch(std::span<const ByteRange> /*ranges*/) const {}

  // Gives back the descriptor or connection; the next Read takes a new one.
  virtual void Release() const = 0;

  const FileInfo& info() const { return info_; }
  uint64_t size() const { return info_.size; }

 private:
  FileInfo info_;
};

// Where users' files live. Every byte of them passes through here. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Empty only if there is no such file or folder; any other failure throws.
  virtual std::optional<FileInfo> Stat(const std::string& path) const = 0;

  // As Stat, for a path where a file is expected. A bucket sends its first `read_ahead` bytes in the same request.
  virtual std::optional<FileInfo> Probe(const std::string& path, uint64_t /*read_ahead*/) const { return Stat(path); }

  // The entries directly in `folder` ("" is the root), in the order of their names. Empty if there is no such folder.
  virtual std::vector<FileInfo> List(const std::string& folder, const ParallelFor& parallel) const = 0;
  std::vector<FileInfo> List(const std::string& folder) const { return List(folder, ForEachInTurn); }

  // Says that every folder below `folder` will be listed.
  virtual void ExpectWalk(const std::string& /*folder*/) const {}

  virtual bool IsRemote(const std::string& /*path*/) const { return false; }

  // The name of `path` that does not depend on the root.
  virtual std::string Resolve(const std::string& path) const = 0;

  // Cheap: nothing is touched until the first read.
  virtual std::shared_ptr<File> Open(const FileInfo& info) const = 0;

  virtual std::unique_ptr<Draft> Create(const std::string& path) const = 0;

  // Removes a file, if it is there.
  virtual void Remove(const std::string& path) const = 0;
};

// `name` inside `folder`.
std::string JoinPath(const std::string& folder, std::string_view name);

// All of a file of at most `limit` bytes. Its errors leave the path to the caller.
Buffer ReadWhole(const Store& store, const FileInfo& info, uint64_t limit);

// The part after the last slash.
std::string_view BaseName(std::string_view path);

}  // namespace beacon
