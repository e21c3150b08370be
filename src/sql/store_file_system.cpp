#include "sql/store_file_system.h"

#include <sys/stat.h>

#include "auth/denied.h"
#include "common/local_file.h"
#include "duckdb/common/file_opener.hpp"
#include "duckdb/common/virtual_file_system.hpp"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"
#include "sql/statement_state.h"
#include "storage/glob.h"
#include "storage/url.h"

namespace beacon {
namespace {

using duckdb::FileHandle;
using duckdb::FileOpenFlags;
using duckdb::OpenFileInfo;
using duckdb::unique_ptr;
using Opener = duckdb::optional_ptr<duckdb::FileOpener>;

constexpr const char* kPinnedMark = "beacon_pinned";

// Null for DuckDB's own files.
StatementState* StatementOf(Opener opener) {
  auto context = duckdb::FileOpener::TryGetClientContext(opener);
  return context ? StatementState::Find(*context) : nullptr;
}

std::string PlainPath(const std::string& path) {
  return path.starts_with("file:/") ? duckdb::FileSystem::ExpandPath(path, nullptr) : path;
}

struct StoreHandle final : FileHandle {
  StoreHandle(duckdb::FileSystem& system, FileOpenFlags flags, std::shared_ptr<const Store> source,
              const FileInfo& info)
      : FileHandle(system, info.path, flags), store(std::move(source)), file(store->Open(info)) {}

  void Close() override { file->Release(); }
  duckdb::idx_t GetProgress() override { return position; }

  std::shared_ptr<const Store> store;
  std::shared_ptr<const File> file;
  uint64_t position = 0;
};

class StoreFileSystem final : public duckdb::FileSystem {
 public:
  StoreFileSystem(std::string local_root, std::string spill_folder, std::function<bool(const std::string&)> is_own)
      : local_root_(std::move(local_root)), spill_folder_(std::move(spill_folder)), is_own_(std::move(is_own)) {}

  std::string GetName() const override { return "StoreFileSystem"; }
  bool CanHandleFile(const std::string& /*path*/) override { return true; }

  void Read(FileHandle& handle, void* out, int64_t size, duckdb::idx_t offset) override {
    const auto read = [&] {
      handle.Cast<StoreHandle>().file->Read(offset, {static_cast<uint8_t*>(out), static_cast<size_t>(size)});
    };
    WithDuckDbErrors([&] { WithErrorContext([&] { return handle.path; }, read); });
  }

  int64_t Read(FileHandle& handle, void* out, int64_t size) override {
    auto& own = handle.Cast<StoreHandle>();
    size = std::clamp<int64_t>(GetFileSize(handle) - static_cast<int64_t>(own.position), 0, size);
    if (size > 0) Read(handle, out, size, std::exchange(own.position, own.position + size));
    return size;
  }

  int64_t GetFileSize(FileHandle& handle) override { return static_cast<int64_t>(InfoOf(handle).size); }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& handle) override {
    return duckdb::timestamp_t(InfoOf(handle).modified_ns / 1000);
  }
  std::string GetVersionTag(FileHandle& handle) override { return InfoOf(handle).etag; }
  duckdb::FileType GetFileType(FileHandle& /*handle*/) override { return duckdb::FileType::FILE_TYPE_REGULAR; }
  duckdb::FileMetadata Stats(FileHandle& handle) override {
    return {GetFileSize(handle), GetLastModifiedTime(handle), GetFileType(handle)};
  }
  void Seek(FileHandle& handle, duckdb::idx_t offset) override { handle.Cast<StoreHandle>().position = offset; }
  duckdb::idx_t SeekPosition(FileHandle& handle) override { return handle.Cast<StoreHandle>().position; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& handle) override { return !handle.Cast<StoreHandle>().file->is_remote(); }

  bool DirectoryExists(const std::string& path, Opener opener) override {
    if (StatementOf(opener) == nullptr) return local_->DirectoryExists(Local(path), opener);
    return Find(path, opener).value_or(FileInfo()).is_folder;
  }

  bool FileExists(const std::string& path, Opener opener) override {
    if (StatementOf(opener) == nullptr) return local_->FileExists(Local(path), opener);
    const std::optional<FileInfo> info = Find(path, opener);
    return info && !info->is_folder && !info->is_stream;
  }

  bool IsPipe(const std::string& path, Opener opener) override {
    return StatementOf(opener) != nullptr && Find(path, opener).value_or(FileInfo()).is_stream;
  }

  // A statement's folders come into being with their files.
  void CreateDirectory(const std::string& path, Opener opener) override {
    if (path == spill_folder_) {
      if (mkdir(path.c_str(), S_IRWXU) != 0)
        throw duckdb::IOException("cannot create the folder %s for spill files: %s", path, LastError());
    } else if (StatementOf(opener) == nullptr) {
      local_->CreateDirectory(Local(path), opener);
    }
  }

  void RemoveDirectory(const std::string& path, Opener opener) override {
    if (StatementOf(opener) == nullptr) local_->RemoveDirectory(Local(path), opener);
  }

  void MoveFile(const std::string& source, const std::string& target, Opener opener) override {
    if (StatementOf(opener) != nullptr) throw duckdb::IOException("%s: a statement cannot move files", source);
    local_->MoveFile(Local(source), Local(target), opener);
  }

  void RemoveFile(const std::string& path, Opener opener) override {
    if (StatementState* state = StatementOf(opener)) {
      state->writes.Remove(state->store(), PlainPath(path));
    } else {
      local_->RemoveFile(Local(path), opener);
    }
  }

  std::string CanonicalizePath(const std::string& path, Opener opener) override {
    return local_->CanonicalizePath(Local(path), opener);
  }

  duckdb::vector<OpenFileInfo> Glob(const std::string& pattern, duckdb::FileOpener* opener) override {
    const StatementState* state = StatementOf(opener);
    if (state == nullptr) return local_->Glob(Local(pattern), opener);
    duckdb::vector<OpenFileInfo> files;
    if (pattern.find_first_of("*?[{") == std::string::npos && !Find(pattern, opener)) return files;
    const ContextRuntime runtime(*opener->TryGetClientContext());
    const DatasetFinder finder{.check_cancelled = [&] { runtime.CheckCancelled(); }, .may_find_none = true};
    for (FileInfo& info :
         WithDuckDbErrors([&] { return ExpandPaths(*state->store(), {PlainPath(pattern)}, finder); })) {
      files.push_back(PinnedFile::Make(state->store(), std::move(info)));
    }
    return files;
  }

 protected:
  bool SupportsOpenFileExtended() const override { return true; }
  bool SupportsListFilesExtended() const override { return true; }

  unique_ptr<FileHandle> OpenFileExtended(const OpenFileInfo& file, FileOpenFlags flags, Opener opener) override {
    StatementState* state = StatementOf(opener);
    if (state == nullptr) return local_->OpenFile(Local(file.path), flags, opener);
    return WithDuckDbErrors([&] {
      return flags.OpenForWriting() ? OpenToWrite(*state, PlainPath(file.path), flags)
                                    : OpenToRead(*opener->TryGetClientContext(), file, flags);
    });
  }

  bool ListFilesExtended(const std::string& path, const std::function<void(OpenFileInfo&)>& callback,
                         Opener opener) override {
    const StatementState* state = StatementOf(opener);
    if (state == nullptr) return local_->ListFiles(Local(path), callback, opener);
    for (const FileInfo& info : WithDuckDbErrors([&] { return state->store()->List(PlainPath(path)); })) {
      OpenFileInfo entry{std::string(BaseName(info.path))};
      entry.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
      entry.extended_info->options["type"] = duckdb::Value(info.is_folder ? "directory" : "file");
      callback(entry);
    }
    return true;
  }

 private:
  static const FileInfo& InfoOf(FileHandle& handle) { return handle.Cast<StoreHandle>().file->info(); }

  static std::optional<FileInfo> Find(const std::string& path, Opener opener) {
    return WithDuckDbErrors([&] { return StatementOf(opener)->store()->Stat(PlainPath(path)); });
  }

  std::string Local(const std::string& given) const {
    if (IsUrl(PlainPath(given))) throw duckdb::IOException("%s: a database must be a local file", given);
    const std::string path = PlainPath(given);
    std::string absolute = path.starts_with('/') ? path : beacon::JoinPath(local_root_, path);
    if (!is_own_(absolute)) throw duckdb::PermissionException(Denied("a server opens no database but its own").what());
    return absolute;
  }

  unique_ptr<FileHandle> OpenToWrite(StatementState& state, const std::string& path, FileOpenFlags flags) {
    const std::shared_ptr<const Store>& store = state.store();
    // /dev/stdout may lead to a plain file, which must not be replaced.
    const bool is_stream = !store->IsRemote(path) && (store->Stat(path).value_or(FileInfo()).is_stream ||
                                                      path.starts_with("/dev/fd/") || path.starts_with("/dev/std"));
    auto handle = local_->OpenFile(is_stream ? store->Resolve(path) : state.writes.Write(store, path), flags);
    handle->path = path;  // For its errors.
    return handle;
  }

  unique_ptr<FileHandle> OpenToRead(duckdb::ClientContext& context, const OpenFileInfo& file, FileOpenFlags flags) {
    StatementState& state = StatementState::Of(context);
    const PinnedFile* pinned = PinnedFile::Of(file);
    std::shared_ptr<const Store> store =
        SessionAccess::Of(context).OwnerStoreOf(file.path, pinned != nullptr ? pinned->store : nullptr);
    if (!store) store = state.store();
    // A prepared statement may hold a file that an earlier one has listed.
    const std::optional<FileInfo> info =
        pinned != nullptr && pinned->store == store ? pinned->info : store->Stat(PlainPath(file.path));
    if (!info && flags.ReturnNullIfNotExists()) return nullptr;
    if (!info || info->is_folder) throw Error("{}: no such file", file.path);
    if (!info->is_stream) return duckdb::make_uniq<StoreHandle>(*this, flags, store, *info);
    state.ClaimPipe(info->path);
    return local_->OpenFile(store->Resolve(info->path), flags);
  }

  unique_ptr<FileSystem> local_ = CreateLocal();
  std::string local_root_;
  std::string spill_folder_;
  std::function<bool(const std::string&)> is_own_;
};

}  // namespace

OpenFileInfo PinnedFile::Make(std::shared_ptr<const Store> store, FileInfo info) {
  OpenFileInfo file(info.path);
  auto pinned = duckdb::make_shared_ptr<PinnedFile>();
  pinned->options = {{kPinnedMark, duckdb::Value::BOOLEAN(true)},
                     {"file_size", duckdb::Value::BIGINT(static_cast<int64_t>(info.size))}};
  pinned->store = std::move(store);
  pinned->info = std::move(info);
  file.extended_info = std::move(pinned);
  return file;
}

const PinnedFile* PinnedFile::Of(const OpenFileInfo& file) {
  const bool is_pinned = file.extended_info && file.extended_info->options.contains(kPinnedMark);
  return is_pinned ? static_cast<const PinnedFile*>(file.extended_info.get()) : nullptr;
}

unique_ptr<duckdb::FileSystem> MakeStoreFileSystem(std::string local_root, std::string spill_folder,
                                                   std::function<bool(const std::string&)> is_own) {
  // DuckDB's outer layer adds decompression and pipes.
  auto system = duckdb::make_uniq<duckdb::VirtualFileSystem>();
  system->RegisterSubSystem(
      duckdb::make_uniq<StoreFileSystem>(std::move(local_root), std::move(spill_folder), std::move(is_own)));
  return system;
}

}  // namespace beacon
