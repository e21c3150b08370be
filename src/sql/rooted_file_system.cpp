#include "sql/rooted_file_system.h"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "duckdb/common/file_opener.hpp"
#include "duckdb/common/multi_file/multi_file_list.hpp"
#include "sql/statement_state.h"

namespace beacon {
namespace {

// A pattern that matches `path` alone.
std::string EscapeGlob(const std::string& path) {
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[') {
      pattern += {'[', c, ']'};
    } else {
      pattern += c;
    }
  }
  return pattern;
}

}  // namespace

std::string RootedFileSystem::Resolve(const std::string& path) const {
  if (IsRemoteFile(path)) throw duckdb::IOException("%s: only local files can be opened", path);
  return store_->Resolve(path.starts_with("file:/") ? ExpandPath(path, nullptr) : path);
}

bool RootedFileSystem::DirectoryExists(const std::string& path, Opener opener) {
  return VirtualFileSystem::DirectoryExists(Resolve(path), opener);
}

void RootedFileSystem::CreateDirectory(const std::string& path, Opener opener) {
  if (path != spill_folder_) {
    VirtualFileSystem::CreateDirectory(Resolve(path), opener);
  } else if (mkdir(path.c_str(), S_IRWXU) != 0) {
    throw duckdb::IOException("cannot create the folder %s for spill files: %s", path,
                              std::generic_category().message(errno));
  }
}

void RootedFileSystem::RemoveDirectory(const std::string& path, Opener opener) {
  VirtualFileSystem::RemoveDirectory(Resolve(path), opener);
}

void RootedFileSystem::MoveFile(const std::string& source, const std::string& target, Opener opener) {
  VirtualFileSystem::MoveFile(Resolve(source), Resolve(target), opener);
}

bool RootedFileSystem::FileExists(const std::string& path, Opener opener) {
  return VirtualFileSystem::FileExists(Resolve(path), opener);
}

bool RootedFileSystem::IsPipe(const std::string& path, Opener opener) {
  return VirtualFileSystem::IsPipe(Resolve(path), opener);
}

void RootedFileSystem::RemoveFile(const std::string& path, Opener opener) {
  VirtualFileSystem::RemoveFile(Resolve(path), opener);
}

bool RootedFileSystem::TryRemoveFile(const std::string& path, Opener opener) {
  return VirtualFileSystem::TryRemoveFile(Resolve(path), opener);
}

void RootedFileSystem::RemoveFiles(const duckdb::vector<std::string>& paths, Opener opener) {
  for (const std::string& path : paths) TryRemoveFile(path, opener);
}

std::string RootedFileSystem::CanonicalizePath(const std::string& path, Opener opener) {
  return VirtualFileSystem::CanonicalizePath(Resolve(path), opener);
}

duckdb::unique_ptr<duckdb::FileHandle> RootedFileSystem::OpenFileExtended(const duckdb::OpenFileInfo& file,
                                                                          duckdb::FileOpenFlags flags, Opener opener) {
  duckdb::OpenFileInfo resolved = file;
  resolved.path = Resolve(file.path);
  auto context = duckdb::FileOpener::TryGetClientContext(opener);
  if (context && flags.OpenForReading() && IsPipe(file.path, opener)) StatementState::Of(*context).ClaimPipe(file.path);
  return VirtualFileSystem::OpenFileExtended(resolved, flags, opener);
}

bool RootedFileSystem::ListFilesExtended(const std::string& path,
                                         const std::function<void(duckdb::OpenFileInfo&)>& callback, Opener opener) {
  return VirtualFileSystem::ListFilesExtended(Resolve(path), callback, opener);
}

// Matches are named as the user would write them, so the root shows neither in `filename` nor as a Hive partition.
duckdb::unique_ptr<duckdb::MultiFileList> RootedFileSystem::GlobFilesExtended(const std::string& pattern,
                                                                              const duckdb::FileGlobInput& input,
                                                                              Opener opener) {
  const std::string resolved = Resolve(pattern);
  const std::string root = Resolve("");
  if (resolved != root + pattern) return VirtualFileSystem::GlobFilesExtended(resolved, input, opener);
  duckdb::vector<duckdb::OpenFileInfo> files;
  if (HasGlob(pattern)) {
    files = VirtualFileSystem::GlobFilesExtended(EscapeGlob(root) + pattern, input, opener)->GetAllFiles();
    for (duckdb::OpenFileInfo& file : files) {
      if (file.path.starts_with(root)) file.path.erase(0, root.size());
    }
  }
  if (files.empty() && (FileExists(pattern, opener) || IsPipe(pattern, opener))) files.emplace_back(pattern);
  return duckdb::make_uniq<duckdb::SimpleMultiFileList>(std::move(files));
}

}  // namespace beacon
