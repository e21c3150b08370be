#include "storage/catalog_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <filesystem>
#include <thread>

#include "common/error.h"
#include "common/local_file.h"

namespace beacon {

namespace fs = std::filesystem;

CatalogFolder::CatalogFolder(const std::string& data_folder, bool only_reads)
    : folder_(fs::absolute(data_folder) / "catalog"), only_reads_(only_reads) {
  constexpr std::chrono::seconds kPatience(20);
  if (!only_reads) {
    std::error_code ignored;
    fs::create_directories(data_folder, ignored);
    mkdir(folder_.c_str(), S_IRWXU);
  }
  descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) {
    if (only_reads && (errno == ENOENT || errno == ENOTDIR)) return;
    throw Error("{}: cannot open the catalog: {}", folder_, LastError());
  }
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  // Where the disk has no such locks, DuckDB's own still keep two writers apart.
  while (flock(descriptor_, (only_reads ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > deadline) {
      close(descriptor_);
      throw Error("{}: the catalog is in use by another process, such as a server or a shell", folder_);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

CatalogFolder::~CatalogFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<std::string> CatalogFolder::FindOrCreate(
    const std::function<void(const std::string& path)>& create) const {
  if (descriptor_ < 0) return std::nullopt;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    int version = 0;
    if (name.starts_with('v')) std::from_chars(name.data() + 1, name.data() + name.size(), version);
    if (version > kVersion)
      throw Error("{}: the catalog has format version {}, from a later release; this one knows up to {}", folder_,
                  version, kVersion);
  }
  std::string path = std::format("{}/v{}.duckdb", folder_, kVersion);
  if (fs::exists(path, error)) return path;
  if (only_reads_) return std::nullopt;
  const std::string draft = folder_ + "/new.duckdb";
  for (const char* ending : {"", ".wal"}) fs::remove(draft + ending, error);
  create(draft);
  if (rename(draft.c_str(), path.c_str()) != 0 || fsync(descriptor_) != 0)
    throw Error("{}: cannot create the catalog: {}", folder_, LastError());
  return path;
}

}  // namespace beacon
