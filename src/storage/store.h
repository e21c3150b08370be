#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/buffer.h"
#include "common/parallel.h"

namespace beacon {

// One version of a file, or a folder.
struct FileInfo {
  std::string path;  // As the user would write it: relative to the root, or absolute.
  uint64_t size = 0;
  int64_t modified_ns = 0;
  bool is_folder = false;
  bool is_link = false;
  // The device and inode, which tell a folder that is reached again through a link. Zeros where there are no links.
  std::pair<uint64_t, uint64_t> identity;
  int64_t changed_ns = 0;  // When anything about it last changed, by a clock that programs cannot set.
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

  // The entries directly in `folder` ("" is the root), in the order of their names. Empty if there is no such folder.
  virtual std::vector<FileInfo> List(const std::string& folder, const ParallelFor& parallel) const = 0;
  std::vector<FileInfo> List(const std::string& folder) const { return List(folder, ForEachInTurn); }

  // The name of `path` that does not depend on the root.
  virtual std::string Resolve(const std::string& path) const = 0;

  // Cheap: nothing is touched until the first read.
  virtual std::shared_ptr<File> Open(const FileInfo& info) const = 0;
};

// `name` inside `folder`.
std::string JoinPath(const std::string& folder, std::string_view name);

// The part after the last slash.
std::string_view BaseName(std::string_view path);

}  // namespace beacon
