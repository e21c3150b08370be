#include "storage/local_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <system_error>

#include "common/checked.h"
#include "common/local_file.h"
#include "common/text.h"
#include "storage/local_draft.h"

namespace beacon {
namespace {

bool IsAbsent() { return errno == ENOENT || errno == ENOTDIR; }

int64_t Nanoseconds(const timespec& time) {
  constexpr uint64_t kNsPerSecond = 1'000'000'000;
  return static_cast<int64_t>((static_cast<uint64_t>(time.tv_sec) * kNsPerSecond) + time.tv_nsec);
}

FileInfo Describe(std::string path, const struct stat& status) {
  return {.path = std::move(path),
          .size = static_cast<uint64_t>(status.st_size),
          .modified_ns = Nanoseconds(status.st_mtim),
          .is_folder = S_ISDIR(status.st_mode),
          .is_stream = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode),
          .identity = {status.st_dev, status.st_ino},
          .changed_ns = Nanoseconds(status.st_ctim)};
}

// Without a path if the entry has gone.
FileInfo DescribeEntry(int folder_descriptor, const std::string& folder, const char* name) {
  struct stat status{};
  if (fstatat(folder_descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (IsAbsent()) return {};
    throw Error("{}: {}", JoinPath(folder, name), LastError());
  }
  // A dangling link stays in the list as a file, so that reading it is an error and not a silent gap.
  const bool is_link = S_ISLNK(status.st_mode);
  if (is_link) fstatat(folder_descriptor, name, &status, 0);
  FileInfo info = Describe(JoinPath(folder, name), status);
  info.is_link = is_link;
  return info;
}

class Descriptor {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the query.
  explicit Descriptor(const std::string& path) : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) throw Error("cannot open the file: {}", LastError());
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

// Reads with pread: a mapped file that someone truncates would end the process.
class LocalFile final : public File {
 public:
  LocalFile(FileInfo info, std::string absolute_path)
      : File(std::move(info)), absolute_path_(std::move(absolute_path)) {}

  void Read(uint64_t offset, MutableBytes out) const override {
    CheckRange({offset, out.size()});
    const std::shared_ptr<Descriptor> descriptor = Acquire();
    const bool is_whole = ReadAt(descriptor->number(), offset, out);
    // Checked after the read, so that no bytes of another version are ever used.
    struct stat status{};
    if (fstat(descriptor->number(), &status) != 0) throw Error("cannot read the file: {}", LastError());
    if (!is_whole || static_cast<uint64_t>(status.st_size) != size() ||
        Nanoseconds(status.st_mtim) != info().modified_ns) {
      throw Error("the file changed while the query was running");
    }
  }

  void Release() const override {
    const std::scoped_lock lock(mutex_);
    descriptor_.reset();
  }

 private:
  std::shared_ptr<Descriptor> Acquire() const {
    const std::scoped_lock lock(mutex_);
    if (!descriptor_) descriptor_ = std::make_shared<Descriptor>(absolute_path_);
    return descriptor_;
  }

  std::string absolute_path_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Descriptor> descriptor_;
};

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

LocalStore::LocalStore(const std::string& root) {
  std::error_code error;
  root_ = std::filesystem::canonical(root, error).string();
  if (error) throw Error("cannot use '{}' as the root: {}", root, error.message());
  if (!std::filesystem::is_directory(root_, error)) throw Error("cannot use '{}' as the root: not a folder", root);
}

std::string LocalStore::Resolve(const std::string& path) const {
  if (path.find('\0') != std::string::npos) throw Error("a path cannot contain a NUL character");
  return path.starts_with('/') ? path : JoinPath(root_, path);
}

std::optional<FileInfo> LocalStore::Stat(const std::string& path) const {
  struct stat status{};
  const std::string absolute_path = Resolve(path);
  if (lstat(absolute_path.c_str(), &status) != 0) {
    if (IsAbsent()) return std::nullopt;
    throw Error("{}: {}", path, LastError());
  }
  // As in List, a dangling link is a file that cannot be read: an absent chunk would pass for fill values.
  if (S_ISLNK(status.st_mode) && stat(absolute_path.c_str(), &status) != 0 && !IsAbsent()) {
    throw Error("{}: {}", path, LastError());
  }
  return Describe(path, status);
}

std::vector<FileInfo> LocalStore::List(const std::string& folder, const ParallelFor& parallel) const {
  const std::unique_ptr<DIR, CloseFolder> handle(opendir(Resolve(folder).c_str()));
  if (!handle && IsAbsent()) return {};
  if (!handle) throw Error("{}: cannot list the folder: {}", folder, LastError());
  std::string all_names;
  for (errno = 0; const dirent* entry = readdir(handle.get()); errno = 0) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") (all_names += name) += '\0';
  }
  if (errno != 0) throw Error("{}: cannot list the folder: {}", folder, LastError());
  std::vector<std::string_view> names = Split(all_names, {"\0", 1});
  std::ranges::sort(names);

  constexpr size_t kEntriesATask = 512;
  std::vector<FileInfo> entries(names.size());
  parallel(CeilDivide(names.size(), kEntriesATask), [&](size_t task) {
    for (size_t i = task * kEntriesATask; i < std::min((task + 1) * kEntriesATask, names.size()); ++i) {
      entries[i] = DescribeEntry(dirfd(handle.get()), folder, names[i].begin());
    }
  });
  std::erase_if(entries, [](const FileInfo& entry) { return entry.path.empty(); });
  return entries;
}

std::shared_ptr<File> LocalStore::Open(const FileInfo& info) const {
  return std::make_shared<LocalFile>(info, Resolve(info.path));
}

std::unique_ptr<Draft> LocalStore::Create(const std::string& path) const {
  std::error_code error;
  // Writing to a link replaces the file that it leads to.
  const auto target = std::filesystem::weakly_canonical(Resolve(path.substr(0, path.find_last_not_of('/') + 1)), error);
  if (error) throw Error("{}: cannot be written: {}", path, error.message());
  return std::make_unique<LocalDraft>(path, target);
}

void LocalStore::Remove(const std::string& path) const {
  if (unlink(Resolve(path).c_str()) != 0 && !IsAbsent()) throw Error("{}: cannot be removed: {}", path, LastError());
}

}  // namespace beacon
