#include "storage/local_draft.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "common/error.h"
#include "common/local_file.h"

namespace beacon {
namespace {

namespace fs = std::filesystem;

std::string HiddenNeighbour(const std::string& path, fs::path target) {
  std::error_code error;
  do {
    target = target.parent_path();
  } while (!fs::exists(target, error) && target.has_relative_path());
  if (!fs::is_directory(target, error))
    throw Error("{}: cannot be written: '{}' is not a folder", path, target.filename().string());
  if (access(target.c_str(), W_OK) != 0) throw Error("{}: cannot be written: {}", path, LastError());
  return target / (".beacon-" + RandomName());
}

// A folder cannot be renamed over one that has files. The old one ends up at `from`.
bool Exchange(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0) return true;
  if (errno != EINVAL) return false;
  // Network disks cannot do that in one step.
  const std::string aside = from + "-old";
  if (rename(to.c_str(), aside.c_str()) != 0) return false;
  const bool is_moved = rename(from.c_str(), to.c_str()) == 0;
  return rename(aside.c_str(), (is_moved ? from : to).c_str()) == 0 && is_moved;
}

// Whoever sees the new name must find all of the file, even after a power cut.
bool SyncAndLink(const std::string& from, const std::string& to) {
  const int descriptor = open(from.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  return is_synced && link(from.c_str(), to.c_str()) == 0;
}

}  // namespace

Draft::~Draft() {
  std::error_code ignored;
  fs::remove_all(local_path_, ignored);
}

LocalDraft::LocalDraft(std::string path, const fs::path& target)
    : Draft(HiddenNeighbour(path, target)), path_(std::move(path)), target_(target) {}

bool LocalDraft::Publish(IfPresent if_present) {
  std::error_code error;
  fs::create_directories(target_.parent_path(), error);
  if (if_present == IfPresent::kKeep) {
    if (SyncAndLink(local_path(), target_)) return true;
    if (errno == EEXIST) return false;
  } else {
    const fs::file_status old = fs::status(target_, error);
    if (fs::exists(old)) fs::permissions(local_path(), old.permissions(), error);
    const bool swaps_folders = fs::is_directory(old) && fs::is_directory(local_path(), error);
    if (swaps_folders ? Exchange(local_path(), target_) : rename(local_path().c_str(), target_.c_str()) == 0)
      return true;
  }
  throw Error("{}: cannot be written: {}", path_, LastError());
}

}  // namespace beacon
