#include "lake/delta/log.h"

#include <ranges>
#include <unordered_set>

#include "common/error.h"
#include "common/text.h"
#include "lake/json.h"
#include "storage/url.h"

namespace beacon::lake::delta {
namespace {

constexpr size_t kVersionDigits = 20;

bool IsNumber(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// One file may be spelled with more or fewer escapes.
std::string KeyOf(const FileAction& file) {
  return file.path.find('%') == std::string::npos ? file.Key() : PercentDecoded(file.Key());
}

// From the newest, whose word on a file is the last.
State Settle(std::vector<Actions> all, size_t checkpoint_parts, int64_t version, const std::string& root) {
  State state{version};
  size_t added = 0;
  for (const Actions& actions : all) added += actions.added.size();
  state.files.reserve(added);
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::unordered_set<std::string> settled;
  for (size_t i = all.size(); i > 0; --i) {
    Actions& actions = all[i - 1];
    const bool is_commit = i > checkpoint_parts;
    if (!protocol) protocol = actions.protocol;
    if (!metadata) metadata = actions.metadata;
    std::ranges::move(actions.arenas, std::back_inserter(state.arenas));
    for (const FileAction& file : std::views::reverse(actions.added)) {
      if (is_commit ? settled.insert(KeyOf(file)).second : settled.empty() || !settled.contains(KeyOf(file)))
        state.files.push_back(file);
    }
    for (const FileAction& file : actions.removed) settled.insert(KeyOf(file));
  }
  if (!protocol || !metadata) throw Error("{}: its log has no protocol or no metadata", root);
  state.protocol = std::move(*protocol);
  state.metadata = std::move(*metadata);
  std::ranges::reverse(state.files);
  return state;
}

}  // namespace

std::string PathOf(const Snapshot& table, const std::string& folder, std::string_view uri) {
  const size_t colon = uri.find(":/");
  const bool has_scheme = colon != std::string::npos && colon < uri.find_first_of("/=");
  if (!has_scheme && !uri.starts_with('/'))
    return JoinPath(folder, IsUrl(folder) && Url(folder).is_web() ? std::string(uri) : PercentDecoded(uri));
  std::string path =
      PercentDecoded(uri.starts_with("file:") ? uri.substr(uri.find_first_not_of('/', colon + 1) - 1) : uri);
  if (path.starts_with("s3a://")) path.erase(2, 1);
  const std::string root = JoinPath(table.store->Resolve(table.root), "");
  if (path.starts_with(root)) return JoinPath(table.root, path.substr(root.size()));
  if (IsUrl(path) != IsUrl(root) || (IsUrl(path) && Url(path).origin() != Url(root).origin()))
    throw Error("{}: its log names '{}', which is in another store", table.root, WithoutCredentials(uri));
  return path;
}

Log::Log(duckdb::ClientContext& context, const Snapshot& table) : context_(context), table_(table) {
  std::map<std::pair<int64_t, int64_t>, std::vector<FileInfo>> parts;
  for (FileInfo& file : table.store->List(JoinPath(table.root, "_delta_log"))) {
    const std::string name(BaseName(file.path));
    const std::vector<std::string_view> words = Split(name, ".");
    if (file.is_folder || words.size() < 2 || name.starts_with('.') || !IsNumber(words[0], kVersionDigits)) continue;
    const int64_t version = ParseInteger(words[0]);
    if (words.size() == 2 && words[1] == "json") commits_[version] = file;
    // An empty one is still being written.
    if (words[1] != "checkpoint" || (words.back() != "parquet" && words.back() != "json") || file.size == 0) continue;
    if (words.size() == 3 || words.size() == 4) checkpoints_[version] = {file};
    if (words.size() == 5 && IsNumber(words[2], 10) && IsNumber(words[3], 10))
      parts[{version, ParseInteger(words[3])}].push_back(std::move(file));
  }
  for (auto& [key, files] : parts) {
    if (std::cmp_equal(files.size(), key.second)) checkpoints_.try_emplace(key.first, std::move(files));
  }
  if (commits_.empty() && checkpoints_.empty())
    throw Error("{}: it is not a Delta table: it has no _delta_log with a commit", table.root);
}

std::string Log::CommitPath(const std::string& root, int64_t version) {
  return JoinPath(root, std::format("_delta_log/{:020}.json", version));
}

int64_t Log::latest() const {
  return std::max(commits_.empty() ? 0 : commits_.rbegin()->first,
                  checkpoints_.empty() ? 0 : checkpoints_.rbegin()->first);
}

std::vector<Actions> Log::Read(const std::vector<FileInfo>& files) const {
  std::vector<Actions> actions(files.size());
  const ParallelFor parallel = [&](size_t count, const auto& work) { ForEachFile(context_, table_, count, work); };
  // The threads go to the columns of a single checkpoint, and then to the other files.
  const auto is_parquet = [](const FileInfo& file) { return file.path.ends_with(".parquet"); };
  const size_t first = std::ranges::count_if(files, is_parquet) == 1 && is_parquet(files[0]) ? 1 : 0;
  if (first == 1) actions[0] = Actions::OfParquet(context_, table_.store, files[0], parallel);
  parallel(files.size() - first, [&](size_t i) {
    const FileInfo& file = files[first + i];
    actions[first + i] = is_parquet(file) ? Actions::OfParquet(context_, table_.store, file, ForEachInTurn)
                                          : Actions::OfJson(*table_.store, file);
  });
  return actions;
}

State Log::Replay(int64_t version) const {
  if (version < 0 || version > latest())
    throw Error("{}: it has no version {}; the latest is {}", table_.root, version, latest());
  auto checkpoint = checkpoints_.upper_bound(version);
  const bool has_checkpoint = checkpoint != checkpoints_.begin();
  if (has_checkpoint) --checkpoint;
  std::vector<FileInfo> files = has_checkpoint ? checkpoint->second : std::vector<FileInfo>();
  const size_t checkpoint_files = files.size();
  for (int64_t next = has_checkpoint ? checkpoint->first : -1; next < version; ++next) {
    // A listing may miss a commit that is made while it runs, and yet have a later one.
    const std::optional<FileInfo> file =
        commits_.contains(next + 1) ? commits_.at(next + 1) : table_.store->Stat(CommitPath(table_.root, next + 1));
    if (!file)
      throw Error("{}: version {} cannot be read: commit {} is gone from its log", table_.root, version, next + 1);
    files.push_back(*file);
  }
  std::vector<Actions> all = Read(files);
  std::vector<FileInfo> sidecars;
  for (Actions& part : std::span(all).first(checkpoint_files)) {
    part.removed.clear();
    for (const std::string& uri : part.sidecars)
      sidecars.push_back(NeedFile(*table_.store, PathOf(table_, JoinPath(table_.root, "_delta_log/_sidecars"), uri)));
  }
  std::vector<Actions> beside = Read(sidecars);
  all.insert(all.begin(), std::make_move_iterator(beside.begin()), std::make_move_iterator(beside.end()));

  return Settle(std::move(all), sidecars.size() + checkpoint_files, version, table_.root);
}

std::vector<Commit> Log::History() const {
  const Metadata metadata = Replay(latest()).metadata;
  const std::string since = metadata.Setting("delta.inCommitTimestampEnablementVersion");
  const bool has_own_times = AsciiLower(metadata.Setting("delta.enableInCommitTimestamps")) == "true";
  std::vector<Commit> commits;
  commits.reserve(commits_.size());
  for (const auto& [version, file] : commits_) commits.push_back({version, file.modified_ns / 1'000'000});
  std::vector<uint8_t> has_own_time(commits.size());
  ForEachFile(context_, table_, commits.size(), [&](size_t i) {
    const Actions actions = Actions::OfJson(*table_.store, commits_.at(commits[i].version));
    commits[i].operation = actions.operation;
    if (!has_own_times || !actions.time_ms || commits[i].version < (since.empty() ? 0 : ParseInteger(since))) return;
    commits[i].time_ms = *actions.time_ms;
    has_own_time[i] = 1;
  });
  for (size_t i = 1; i < commits.size(); ++i) {
    if (has_own_time[i] == 0) commits[i].time_ms = std::max(commits[i].time_ms, commits[i - 1].time_ms + 1);
  }
  return commits;
}

int64_t Log::VersionAt(int64_t time_ms) const {
  const std::vector<Commit> commits = History();
  for (const Commit& commit : std::views::reverse(commits)) {
    if (commit.time_ms <= time_ms) return commit.version;
  }
  throw Error("{}: its log has no version as old as that; delta_versions lists them", table_.root);
}

}  // namespace beacon::lake::delta
