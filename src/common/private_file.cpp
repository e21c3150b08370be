#include "common/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/error.h"
#include "common/local_file.h"

namespace beacon {
namespace {

bool SyncAndClose(int descriptor) {
  if (descriptor < 0) return false;
  const bool is_synced = fsync(descriptor) == 0;
  return close(descriptor) == 0 && is_synced;
}

}  // namespace

std::optional<std::string> ReadSmallFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw Error("{}: cannot be read: {}", path, LastError());
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

void ReplacePrivateFile(const std::string& path, std::string_view contents) {
  const std::string draft = path + ".new";
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const bool is_written =
      descriptor >= 0 && std::cmp_equal(write(descriptor, contents.data(), contents.size()), contents.size());
  if (!SyncAndClose(descriptor) || !is_written || rename(draft.c_str(), path.c_str()) != 0 ||
      !SyncAndClose(open(std::filesystem::path(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)))
    throw Error("{}: cannot be written: {}", path, LastError());
}

}  // namespace beacon
