#include "formats/icechunk/repository.h"

#include <algorithm>

#include "common/text.h"
#include "formats/icechunk/metadata_file.h"
#include "formats/zarr/json.h"

namespace beacon::icechunk {
namespace {

// Slots of the tables in `repo`.
constexpr size_t kTags = 1;
constexpr size_t kBranches = 2;
constexpr size_t kSnapshots = 4;
constexpr size_t kStatus = 5;
constexpr uint8_t kOffline = 2;

std::map<std::string, Commit> ListedCommits(const FlatTable& index) {
  const FlatTable::List snapshots = index.Tables(kSnapshots);
  std::map<std::string, Commit> commits;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    const FlatTable own = snapshots[i];
    const auto parent = own.Number<int32_t>(1);
    commits[IdAt(own, 0)] = {IdAt(own, 0), parent < 0 ? "" : IdAt(snapshots[parent], 0), own.Number<int64_t>(2),
                             ToValidUtf8(own.Text(3))};
  }
  return commits;
}

Commit ReadCommit(const Store& store, const std::string& root, const std::string& id) {
  const Buffer bytes = ReadMetadata(store, NeedFile(store, JoinPath(root, "snapshots/" + id)), FileKind::kSnapshot);
  const FlatTable snapshot = FlatTable::Root(bytes.bytes());
  return {id, snapshot.Has(1) ? IdAt(snapshot, 1) : "", snapshot.Number<int64_t>(3), ToValidUtf8(snapshot.Text(4))};
}

}  // namespace

Repository::Repository(const Store& store, std::string root) : store_(store), root_(std::move(root)) {
  const std::optional<FileInfo> file = store.Probe(JoinPath(root_, "repo"), 8 << 20);
  if (!file || file->is_folder) return;
  const FlatTable index = FlatTable::Root(index_.emplace(ReadMetadata(store, *file, FileKind::kRepository)).bytes());
  if (index.Has(kStatus) && index.Table(kStatus).Number<uint8_t>(0) == kOffline)
    throw Error("its owner has taken it offline: {}", ToValidUtf8(index.Table(kStatus).Text(2)));
}

std::string Repository::PrefixOf(RefKind kind) const {
  return JoinPath(root_, kind == RefKind::kBranch ? "refs/branch." : "refs/tag.");
}

std::optional<std::string> Repository::Find(RefKind kind, const std::string& name) const {
  if (index_) {
    const Refs refs = RefsOf(kind);
    return refs.contains(name) ? std::optional(refs.at(name)) : std::nullopt;
  }
  constexpr uint64_t kMostBytes = 64 << 10;
  if (name.find_first_of("/\\") != std::string::npos) return std::nullopt;
  const std::string path = PrefixOf(kind) + name + "/ref.json";
  const std::optional<FileInfo> file = store_.Probe(path, kMostBytes);
  if (!file || (kind == RefKind::kTag && store_.Probe(path + ".deleted", 0))) return std::nullopt;
  return WithErrorContext([&]() -> const std::string& { return path; },
                          [&] {
                            const Buffer text = ReadWhole(store_, *file, kMostBytes);
                            return CheckedId(zarr::Json::Parse(AsText(text.bytes())).Required("snapshot").Text());
                          });
}

Repository::Refs Repository::RefsOf(RefKind kind) const {
  Refs refs;
  if (index_) {
    const FlatTable index = FlatTable::Root(index_->bytes());
    const FlatTable::List list = index.Tables(kind == RefKind::kBranch ? kBranches : kTags);
    for (size_t i = 0; i < list.size(); ++i)
      refs[ToValidUtf8(list[i].Text(0))] = IdAt(index.Tables(kSnapshots)[list[i].Number<uint32_t>(1)], 0);
    return refs;
  }
  const std::string prefix(BaseName(PrefixOf(kind)));
  for (const FileInfo& folder : store_.List(JoinPath(root_, "refs"))) {
    if (!BaseName(folder.path).starts_with(prefix)) continue;
    const std::string name(BaseName(folder.path).substr(prefix.size()));
    if (const std::optional<std::string> id = Find(kind, name)) refs[ToValidUtf8(name)] = *id;
  }
  if (refs.empty() && kind == RefKind::kBranch)
    throw Error("it is not an Icechunk repository: it has neither 'repo' nor a branch in 'refs'");
  return refs;
}

std::string Repository::Resolve(const Revision& revision) const {
  if ((revision.branch && revision.tag) || ((revision.branch || revision.tag) && revision.snapshot))
    throw Error("give only one of a branch, a tag and a snapshot");
  if (revision.snapshot) return CheckedId(*revision.snapshot);
  const RefKind kind = revision.tag ? RefKind::kTag : RefKind::kBranch;
  const std::string name = revision.tag.value_or(revision.branch.value_or("main"));
  if (const std::optional<std::string> id = Find(kind, name)) return *id;
  std::vector<std::string> names;
  for (const auto& [other, id] : RefsOf(kind)) names.push_back(other);
  if (revision.tag) throw Error("it has no tag '{}'; its tags are: {}", name, Join(names, ", "));
  throw Error("it has no branch '{}'; its branches are: {}{}", name, Join(names, ", "),
              Find(RefKind::kTag, name) ? ". For the tag of that name, pass tag => '" + name + "'" : "");
}

std::vector<Commit> Repository::History() const {
  const std::map<std::string, Commit> listed =
      index_ ? ListedCommits(FlatTable::Root(index_->bytes())) : std::map<std::string, Commit>();
  std::map<std::string, Commit> reached;
  for (const RefKind kind : {RefKind::kBranch, RefKind::kTag}) {
    for (const auto& [name, tip] : RefsOf(kind)) {
      for (std::string id = tip; (id == tip || !id.empty()) && !reached.contains(id); id = reached.at(id).parent) {
        if (index_ && !listed.contains(id)) throw Error("it is damaged: it does not list the snapshot '{}'", id);
        reached.emplace(id, index_ ? listed.at(id) : ReadCommit(store_, root_, id));
      }
      (kind == RefKind::kBranch ? reached.at(tip).branches : reached.at(tip).tags).push_back(name);
    }
  }
  std::vector<Commit> commits;
  commits.reserve(reached.size());
  for (auto& [id, commit] : reached) commits.push_back(std::move(commit));
  std::ranges::sort(commits, std::greater(), &Commit::time_us);
  return commits;
}

}  // namespace beacon::icechunk
