#include "formats/zarr/hierarchy.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "array/codecs/byte_reader.h"
#include "common/io_threads.h"
#include "common/text.h"
#include "storage/glob.h"

namespace beacon::zarr {
namespace {

constexpr std::string_view kNodeV3 = "zarr.json";
constexpr std::string_view kConsolidatedV2 = ".zmetadata";
constexpr std::string_view kArrayV2 = ".zarray";
constexpr std::string_view kGroupV2 = ".zgroup";
constexpr std::string_view kAttributesV2 = ".zattrs";
constexpr std::array kEntryFiles{kNodeV3, kConsolidatedV2, kArrayV2, kGroupV2};

constexpr uint64_t kMaxJsonBytes = 64 << 20;

Json ReadJson(const Store& store, const FileInfo& file) {
  const Buffer text = ReadWhole(store, file, kMaxJsonBytes);
  Json json = Json::Parse(AsText(text.bytes()));
  if (!json.Is<Json::Members>()) throw Error("it is not a JSON object");
  return json;
}

std::optional<FileInfo> Probe(const Store& store, const std::string& folder, std::string_view name) {
  std::optional<FileInfo> file = store.Probe(JoinPath(folder, name), kMaxJsonBytes / 16);
  return file && !file->is_folder ? file : std::nullopt;
}

// A remote store is asked for all at once. One that may not be listed refuses those that are absent.
std::optional<FileInfo> FindFirst(const Store& store, const std::string& folder,
                                  std::span<const std::string_view> names) {
  std::vector<std::optional<FileInfo>> files(names.size());
  if (store.IsRemote(folder)) {
    ForEachOnIoThreads(names.size(), [&](size_t i) {
      try {
        files[i] = Probe(store, folder, names[i]);
      } catch (const Error& error) {
        if (std::string_view(error.what()).find("access is denied") == std::string_view::npos) throw;
      }
    });
    const auto found = std::ranges::find_if(files, &std::optional<FileInfo>::has_value);
    if (found != files.end()) return *found;
  }
  for (const std::string_view name : names) {
    if (std::optional<FileInfo> file = Probe(store, folder, name)) return file;
  }
  return std::nullopt;
}

Node MakeNode(std::string path, std::string_view file_name, Json metadata) {
  Node node{.path = std::move(path), .version = file_name == kNodeV3 ? 3 : 2, .is_array = file_name == kArrayV2};
  const Json& version = metadata.Required("zarr_format");
  if (version.Number() != node.version) throw Error("zarr_format is {}, not {}", version.Excerpt(), node.version);
  if (node.version == 3) {
    const std::string& type = metadata.Required("node_type").Text();
    if (type != "array" && type != "group") throw Error("the node_type '{}' is not supported", type);
    node.is_array = type == "array";
  }
  node.metadata = std::move(metadata);
  return node;
}

Node ReadNode(const Store& store, const FileInfo& file, std::string path) {
  Node node = MakeNode(std::move(path), BaseName(file.path), ReadJson(store, file));
  if (node.version == 3) return node;
  if (const auto attributes = Probe(store, FolderOf(file.path), kAttributesV2)) {
    node.v2_attributes = WithErrorContext([] { return kAttributesV2; }, [&] { return ReadJson(store, *attributes); });
  }
  return node;
}

// Chunks are read from below these paths, so none may lead out of the store.
void CheckConsolidatedKey(const std::string& key) {
  const std::vector<std::string_view> parts = Split(key, "/");
  const auto is_relative = [](std::string_view part) { return part == "." || part == ".."; };
  if (std::cmp_not_equal(parts.size(), std::ranges::count(key, '/') + 1) || std::ranges::any_of(parts, is_relative)) {
    throw Error("the consolidated metadata has the invalid path '{}'", key);
  }
}

// Moves the documents out of consolidated metadata.
Json::Members TakeDocuments(Json& consolidated) {
  consolidated.Required("metadata").Entries();
  Json::Members documents;
  for (auto& [name, value] : std::get<Json::Members>(consolidated.value)) {
    if (name == "metadata" && value.Is<Json::Members>()) documents = std::move(std::get<Json::Members>(value.value));
  }
  for (const auto& [key, document] : documents) CheckConsolidatedKey(key);
  return documents;
}

std::vector<Node> ConsolidatedV2(Json consolidated) {
  std::vector<Node> nodes;
  std::map<std::string, Json> attributes;
  for (auto& [key, document] : TakeDocuments(consolidated)) {
    const std::string_view name = BaseName(key);
    if (name == kAttributesV2) {
      attributes[FolderOf(key)] = std::move(document);
    } else if (name == kArrayV2 || name == kGroupV2) {
      nodes.push_back(
          WithErrorContext([&] { return key; }, [&] { return MakeNode(FolderOf(key), name, std::move(document)); }));
    }
  }
  if (nodes.empty()) throw Error("the consolidated metadata has no array or group");
  for (Node& node : nodes) node.v2_attributes = std::move(attributes[node.path]);
  return nodes;
}

// False if the root has no consolidated metadata.
bool AddConsolidatedV3(Node& root, std::vector<Node>& nodes) {
  for (auto& [name, value] : std::get<Json::Members>(root.metadata.value)) {
    if (name != "consolidated_metadata" || !value["kind"].Is<std::string>() || value["kind"].Text() != "inline")
      continue;
    for (auto& [key, document] : TakeDocuments(value)) {
      nodes.push_back(
          WithErrorContext([&] { return key; }, [&] { return MakeNode(key, kNodeV3, std::move(document)); }));
    }
    return true;
  }
  return false;
}

// In one round trip. The store keeps them for when they are read.
void FetchNodes(const Store& store, const std::vector<FileInfo>& children, int version) {
  const std::vector names = version == 3 ? std::vector{kNodeV3} : std::vector{kArrayV2, kGroupV2, kAttributesV2};
  ForEachOnIoThreads(children.size() * names.size(), [&](size_t i) {
    const FileInfo& child = children[i / names.size()];
    const std::optional<FileInfo> file =
        child.is_folder ? Probe(store, child.path, names[i % names.size()]) : std::nullopt;
    if (file) store.Open(*file)->Prefetch(std::array{ByteRange{0, file->size}});
  });
}

// Linked groups come last, and a group is entered once, so it has its real name and cycles end.
void AddListedNodes(const Store& store, const std::string& root_folder, int version, std::vector<Node>& nodes) {
  const auto names = version == 3 ? std::span(kEntryFiles).first(1) : std::span(kEntryFiles).last(2);
  std::set<std::pair<uint64_t, uint64_t>> entered;
  if (const auto root = store.Stat(root_folder)) entered.insert(root->identity);
  std::deque<std::pair<FileInfo, std::string>> pending;
  const auto list = [&](const std::string& folder, const std::string& path) {
    std::vector<FileInfo> children = store.List(folder);
    std::ranges::sort(children, {}, &FileInfo::path);
    if (store.IsRemote(folder)) FetchNodes(store, children, version);
    for (FileInfo& child : children) {
      if (!child.is_folder) continue;
      std::string child_path = JoinPath(path, BaseName(child.path));
      const auto place = child.is_link ? pending.end() : pending.begin();
      pending.emplace(place, std::move(child), std::move(child_path));
    }
  };
  list(root_folder, "");
  while (!pending.empty()) {
    const FileInfo folder = std::move(pending.front().first);
    const std::string path = std::move(pending.front().second);
    pending.pop_front();
    const std::optional<FileInfo> file = FindFirst(store, folder.path, names);
    if (!file) continue;
    Node node = WithErrorContext([&] { return file->path; }, [&] { return ReadNode(store, *file, path); });
    if (!node.is_array) {
      if (folder.identity != FileInfo().identity && !entered.insert(folder.identity).second) continue;
      list(folder.path, path);
    }
    nodes.push_back(std::move(node));
  }
}

}  // namespace

bool IsEntryFile(std::string_view path) { return std::ranges::find(kEntryFiles, BaseName(path)) != kEntryFiles.end(); }

std::optional<FileInfo> FindEntryFile(const Store& store, const std::string& folder) {
  return FindFirst(store, folder, kEntryFiles);
}

bool IsArrayEntry(const Store& store, const FileInfo& entry) {
  if (BaseName(entry.path) != kNodeV3) return BaseName(entry.path) == kArrayV2;
  return WithErrorContext([&] { return entry.path; }, [&] { return ReadNode(store, entry, "").is_array; });
}

Node ParseNode(std::string path, std::string_view text) {
  return MakeNode(std::move(path), kNodeV3, Json::Parse(text));
}

std::vector<Node> ReadHierarchy(const Store& store, const FileInfo& entry) {
  std::vector<Node> nodes;
  if (BaseName(entry.path) == kConsolidatedV2) {
    nodes = ConsolidatedV2(ReadJson(store, entry));
  } else {
    Node root = ReadNode(store, entry, "");
    if (!root.is_array && !AddConsolidatedV3(root, nodes))
      AddListedNodes(store, FolderOf(entry.path), root.version, nodes);
    nodes.push_back(std::move(root));
  }
  std::ranges::sort(nodes, {}, &Node::path);
  const auto twice = std::ranges::adjacent_find(nodes, {}, &Node::path);
  if (twice != nodes.end()) throw Error("the metadata describes '{}' twice", twice->path);
  return nodes;
}

}  // namespace beacon::zarr
