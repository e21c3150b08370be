#include "storage/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "auth/denied.h"
#include "common/error.h"
#include "common/text.h"
#include "storage/url.h"

namespace beacon {
namespace {

constexpr size_t kMaxAlternatives = 10'000;

bool HasWildcard(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

bool IsHidden(const FileInfo& entry) { return BaseName(entry.path).starts_with('.'); }

// A pattern passes over what may not be read.
template <typename Find>
std::optional<FileInfo> UnlessDenied(const Find& find) {
  try {
    return find();
  } catch (const Denied&) {
    return std::nullopt;
  }
}

// The patterns that {a,b} groups stand for, innermost group first.
std::vector<std::string> ExpandBraces(const std::string& pattern) {
  std::vector<std::string> done;
  std::vector<std::string> pending{pattern};
  for (size_t steps = 0; !pending.empty(); ++steps) {
    if (steps > kMaxAlternatives) throw Error("'{}' has more than {} alternatives", pattern, kMaxAlternatives);
    std::string text = std::move(pending.back());
    pending.pop_back();
    const size_t close = text.find('}');
    const size_t open = close == std::string::npos ? close : text.rfind('{', close);
    if (open == std::string::npos) {
      done.push_back(std::move(text));
      continue;
    }
    for (size_t start = open + 1, end = 0; start <= close; start = end + 1) {
      end = text.find_first_of(",}", start);
      pending.push_back(text.substr(0, open) + text.substr(start, end - start) + text.substr(close + 1));
    }
  }
  return done;
}

void Append(std::vector<FileInfo> more, std::vector<FileInfo>& files) {
  if (files.empty()) {
    files = std::move(more);
  } else {
    files.insert(files.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
  }
}

// Walks the folders that one pattern can match.
class Walk {
 public:
  Walk(const Store& store, const DatasetFinder& finder, std::vector<FileInfo>& found)
      : store_(store), finder_(finder), found_(found) {}

  void Pattern(const std::string& pattern) {
    // The folders on the way are not asked for: a bucket would take a round trip for each, and a server refuses those
    // above its root.
    const bool is_remote = store_.IsRemote(pattern);
    const size_t start =
        is_remote || pattern.starts_with('/') ? pattern.rfind('/', pattern.find_first_of("*?[")) + 1 : 0;
    for (const std::string_view part : Split(std::string_view(pattern).substr(start), "/")) {
      if (part != "**" || parts_.empty() || parts_.back() != "**") parts_.emplace_back(part);
    }
    if (!parts_.empty() && parts_.back() == "**") {
      if (finder_.accepts_file) {
        parts_.pop_back();
      } else {
        parts_.emplace_back("*");
      }
    }
    const FileInfo folder{.path = pattern.substr(0, start), .is_folder = true};
    if (const auto found = is_remote ? folder : store_.Stat(folder.path)) Run(*found);
  }

  void FileOrFolder(FileInfo entry) { Run(std::move(entry)); }

 private:
  // A folder whose entries are to be matched with part number `part`; past the last part, with the finder.
  struct Step {
    FileInfo folder;
    size_t part;
  };

  // What one visit yields.
  struct Finds {
    std::vector<FileInfo> files;
    std::vector<Step> steps;
  };

  // `entry` has matched all parts before `part`.
  void Match(FileInfo entry, size_t part, Finds& finds) const {
    if (entry.is_folder) {
      if (part == parts_.size() && !finder_.accepts_file) return;
      finds.steps.push_back({std::move(entry), part});
    } else if (part == parts_.size()) {
      finds.files.push_back(std::move(entry));
    }
  }

  // A level of folders at a time. Linked ones come last, so that a folder with two names is found under its real one.
  void Run(FileInfo start) {
    std::vector<Finds> level(1);
    Match(std::move(start), 0, level[0]);
    for (std::vector<Step> linked; !level.empty();) {
      std::vector<Step> steps;
      for (Finds& finds : level) {
        Append(std::move(finds.files), found_);
        for (Step& step : finds.steps) (step.folder.is_link ? linked : steps).push_back(std::move(step));
      }
      DropVisited(steps);
      if (steps.empty()) DropVisited(steps = std::exchange(linked, {}));
      level.assign(steps.size(), {});
      // The threads go to the folders, or to the entries of a single one.
      const bool is_single = steps.size() == 1;
      (is_single ? ForEachInTurn : finder_.parallel)(steps.size(), [&](size_t i) {
        finder_.check_cancelled();
        Visit(steps[i], is_single ? finder_.parallel : ForEachInTurn, level[i]);
      });
    }
  }

  void DropVisited(std::vector<Step>& steps) {
    std::erase_if(steps, [&](const Step& step) {
      return step.folder.identity != FileInfo().identity && !visited_.emplace(step.folder.identity, step.part).second;
    });
  }

  void Visit(const Step& step, const ParallelFor& parallel, Finds& finds) const {
    const size_t part = step.part;
    const bool is_past_pattern = part == parts_.size();
    if (!is_past_pattern && !HasWildcard(parts_[part])) {
      if (auto entry = UnlessDenied([&] { return store_.Stat(JoinPath(step.folder.path, parts_[part])); }))
        Match(std::move(*entry), part + 1, finds);
      return;
    }
    const bool descends = is_past_pattern || parts_[part] == "**";
    const size_t name_part = descends ? part + 1 : part;
    // A Zarr store may have too many chunks to list.
    if (descends && step.folder.path.find(".zarr") == std::string::npos) store_.ExpectWalk(step.folder.path);
    if (finder_.folders && VisitDataset(*finder_.folders, step.folder, descends, name_part, finds)) return;
    std::vector<FileInfo> entries = store_.List(step.folder.path, parallel);
    finds.files.reserve(name_part + 1 >= parts_.size() ? entries.size() : 0);
    for (FileInfo& entry : entries) {
      if (descends && entry.is_folder && !IsHidden(entry)) Match(entry, part, finds);
      if (is_past_pattern) {
        if (!entry.is_folder && !IsHidden(entry) && finder_.accepts_file(entry))
          finds.files.push_back(std::move(entry));
      } else if (NameMatches(entry, name_part)) {
        Match(std::move(entry), name_part + 1, finds);
      }
    }
  }

  bool NameMatches(const FileInfo& entry, size_t part) const {
    const std::string& pattern = parts_[part];
    const std::string_view name = BaseName(entry.path);
    // The usual pattern, `*.nc`, is worth keeping from fnmatch, which takes as long as listing the file did.
    if (pattern.starts_with('*') && pattern.find_first_of("*?[\\", 1) == std::string::npos) {
      return !name.starts_with('.') && name.ends_with(std::string_view(pattern).substr(1));
    }
    return fnmatch(pattern.c_str(), std::string(name).c_str(), FNM_PERIOD) == 0;
  }

  // True if `folder` is a dataset that need not or must not be listed.
  bool VisitDataset(const FolderDatasets& datasets, const FileInfo& folder, bool descends, size_t name_part,
                    Finds& finds) const {
    std::optional<FileInfo> entry = UnlessDenied([&] { return datasets.find_entry(folder.path); });
    if (!entry) return false;
    const bool is_wanted =
        name_part >= parts_.size() || (name_part + 1 == parts_.size() && NameMatches(*entry, name_part));
    if (!(is_wanted && descends) && !datasets.holds_chunks(*entry)) return false;
    if (is_wanted) finds.files.push_back(std::move(*entry));
    return true;
  }

  const Store& store_;
  const DatasetFinder& finder_;
  std::vector<FileInfo>& found_;
  std::vector<std::string> parts_;
  std::set<std::pair<std::pair<uint64_t, uint64_t>, size_t>> visited_;
};

// Without repeated slashes and "." parts, so that two spellings of one path compare equal.
std::string Normalize(const std::string& path) {
  constexpr std::string_view kLocal = "file://";
  if (path.starts_with(kLocal) && path[kLocal.size()] == '/') return Normalize(path.substr(kLocal.size()));
  if (IsUrl(path)) return path;
  std::string normal = path.starts_with('/') ? "/" : "";
  for (const std::string_view part : Split(path, "/")) {
    if (part != ".") normal = JoinPath(normal, part);
  }
  return normal;
}

std::optional<FileInfo> FindByName(const Store& store, const std::string& path, const DatasetFinder& finder) {
  if (!store.IsRemote(path)) return store.Stat(path);
  if (SignedUrl(path).plain.find('*') != std::string::npos) return std::nullopt;
  std::optional<FileInfo> entry = store.Stat(path);
  // A web server does not tell that a folder exists.
  return entry || !finder.folders || HasWildcard(path) ? entry : finder.folders->find_entry(path);
}

std::vector<FileInfo> ExpandPath(const Store& store, const std::string& given, const DatasetFinder& finder) {
  if (given.empty()) throw Error("a path cannot be empty");
  const std::string path = Normalize(given);
  std::vector<FileInfo> found;
  // A name that exists is never a pattern, whatever characters it has.
  const auto find = [&] { return FindByName(store, path, finder); };
  // What lies outside the root is refused in so many words, as a pattern too.
  const bool is_pattern = (HasWildcard(path) || path.find('{') != std::string::npos) && !path.starts_with('/') &&
                          !path.starts_with("..") && !IsUrl(path);
  if (auto entry = is_pattern ? UnlessDenied(find) : find()) {
    Walk(store, finder, found).FileOrFolder(std::move(*entry));
    if (found.empty() && !finder.may_find_none) throw Error("{}: the folder holds no {}", given, finder.description);
  } else {
    const std::vector<std::string> patterns = ExpandBraces(path);
    const bool is_web = IsUrl(path) && Url(path).is_web() && path.find('*') == std::string::npos;
    if (patterns.size() == 1 && (!HasWildcard(path) || is_web)) throw Error("{}: no such file or folder", given);
    for (const std::string& pattern : patterns) Walk(store, finder, found).Pattern(pattern);
    if (found.empty() && !finder.may_find_none) throw Error("no files match '{}'", given);
  }
  if (!std::ranges::is_sorted(found, {}, &FileInfo::path)) std::ranges::sort(found, {}, &FileInfo::path);
  found.erase(std::ranges::unique(found, {}, &FileInfo::path).begin(), found.end());
  return found;
}

// Leaves one entry file of each folder, and none of a dataset that is part of another one in `files`.
void DropNestedDatasets(const FolderDatasets& datasets, std::vector<FileInfo>& files) {
  std::unordered_set<std::string> folders;
  std::erase_if(files, [&](const FileInfo& file) {
    return datasets.is_entry(file.path) && !folders.insert(FolderOf(file.path)).second;
  });
  std::erase_if(files, [&](const FileInfo& file) {
    if (!datasets.is_entry(file.path)) return false;
    std::vector<std::string> between;
    for (std::string folder = FolderOf(file.path); folder != FolderOf(folder) && BaseName(folder) != "..";) {
      folder = FolderOf(folder);
      // A plain folder on the way down cuts a dataset off from the one above.
      if (folders.contains(folder)) {
        return std::ranges::all_of(between, [&](const auto& path) {
          return UnlessDenied([&] { return datasets.find_entry(path); }).has_value();
        });
      }
      between.push_back(folder);
    }
    return false;
  });
}

}  // namespace

std::string PlainFolder(std::string location) {
  if (location.starts_with("file:///")) location.erase(0, std::string_view("file://").size());
  while (location.size() > 1 && location.ends_with('/')) location.pop_back();
  if (location.empty()) throw Error("a location cannot be empty");
  return location;
}

std::string FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : std::max<size_t>(slash, 1)));
}

std::vector<FileInfo> ExpandPaths(const Store& store, const std::vector<std::string>& paths,
                                  const DatasetFinder& finder) {
  if (paths.empty()) throw Error("the list of paths is empty");
  std::vector<FileInfo> files;
  for (const std::string& path : paths) Append(ExpandPath(store, path, finder), files);
  if (paths.size() > 1) {
    std::unordered_set<std::string> seen;
    std::erase_if(files, [&](const FileInfo& file) { return !seen.insert(file.path).second; });
  }
  if (finder.folders) DropNestedDatasets(*finder.folders, files);
  return files;
}

}  // namespace beacon
