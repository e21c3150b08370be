#include "storage/remote/remote_draft.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "common/io_threads.h"
#include "common/local_file.h"

namespace beacon {
namespace {

namespace fs = std::filesystem;

class RemoteDraft final : public Draft {
 public:
  RemoteDraft(std::string path, RemotePlace place, const std::string& folder)
      : Draft(JoinPath(folder, "draft")), path_(std::move(path)), place_(std::move(place)), folder_(folder) {}

  ~RemoteDraft() override {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  bool Publish(IfPresent if_present) override {
    const auto upload = [&](const CheckCancelled& check) {
      if (!fs::is_directory(local_path()))
        return place_.bucket->Put(place_.key, local_path(), if_present, ForEachOnIoThreads, check);
      PutFolder(check);
      return true;
    };
    return WithErrorContext([&] { return path_ + ": cannot be written"; },
                            [&] { return place_.requests->Run(upload); });
  }

 private:
  // The files at the top, which make it a dataset, go last.
  void PutFolder(const CheckCancelled& check) const {
    if (!place_.bucket->List(JoinPath(place_.key, ""), false, "", check).entries.empty())
      throw Error("the folder exists, and a bucket cannot replace one safely: delete it first");
    std::vector<std::string> below;
    std::vector<std::string> top;
    for (auto entry = fs::recursive_directory_iterator(local_path()); entry != fs::end(entry); ++entry) {
      if (entry->is_regular_file())
        (entry.depth() > 0 ? below : top).push_back(entry->path().lexically_relative(local_path()));
    }
    std::mutex mutex;
    std::vector<std::string> tried;
    try {
      for (const std::vector<std::string>* names : {&below, &top}) {
        ForEachOnIoThreads(names->size(), [&](size_t i) {
          const std::string key = JoinPath(place_.key, names->at(i));
          if (const std::scoped_lock lock(mutex); true) tried.push_back(key);
          place_.bucket->Put(key, JoinPath(local_path(), names->at(i)), IfPresent::kReplace, ForEachOnIoThreads, check);
        });
      }
    } catch (...) {
      Withdraw(tried);
      throw;
    }
  }

  void Withdraw(const std::vector<std::string>& keys) const try {
    ForEachOnIoThreads(keys.size(), [&](size_t i) { place_.bucket->Delete(keys[i], [] {}); });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the failure of the upload is the one to report.
  }

  std::string path_;
  RemotePlace place_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Draft> MakeRemoteDraft(std::string path, RemotePlace place) {
  if (place.is_web) throw Error("{}: cannot be written: a web server is only read", path);
  place.key.erase(place.key.find_last_not_of('/') + 1);
  const std::string folder = JoinPath(TemporaryFolder(), "beacon-" + RandomName());
  if (mkdir(folder.c_str(), S_IRWXU) != 0) throw Error("{}: cannot create {}: {}", path, folder, LastError());
  return std::make_unique<RemoteDraft>(std::move(path), std::move(place), folder);
}

}  // namespace beacon
