#include "formats/hdf5/object_tree.h"

#include <algorithm>

#include "common/text.h"

namespace beacon::hdf5 {
namespace {

constexpr size_t kDeepestGroup = 256;
constexpr int kMostSoftLinks = 16;  // As in the HDF5 library.
// Roughly the memory of a variable. It bounds the paths through groups that are linked many times over.
constexpr uint64_t kEntryCost = 1024;

}  // namespace

std::string DescribePath(const std::string& path) {
  return path.empty() ? "the root group" : std::format("'{}'", path);
}

ObjectTree::ObjectTree(const Source& source, const Superblock& superblock)
    : source_(source), shared_(source, superblock.extension), root_(superblock.root) {
  const Object& root =
      WithErrorContext([] { return DescribePath(""); }, [&]() -> const Object& { return Load(root_); });
  if (!root.is_group) throw Error("the file is damaged: its root is not a group");
  Visit({.path = "", .object = &root});
}

const Object& ObjectTree::Load(uint64_t address) {
  const auto [position, is_new] = objects_.try_emplace(address);
  Object& object = position->second;
  if (!is_new) return object;
  const ObjectHeader header = ReadObjectHeader(source_, address);
  object.address = address;
  object.attributes = ReadAttributes(source_, shared_, header);
  if (IsGroup(header)) {
    object.is_group = true;
    object.links = ReadLinks(source_, header);
  } else if (IsDataset(header)) {
    object.dataset = ReadDataset(source_, shared_, header);
  } else if (header.Find(MessageType::kDatatype) == nullptr) {
    throw Error("the object is damaged: it is not a group, a dataset or a type");
  }
  return object;
}

void ObjectTree::Visit(const Entry& entry) {
  entries_.push_back(entry);
  if (!entry.object->is_group) return;
  if (ancestors_.size() > kDeepestGroup) throw Error("groups are nested more than {} deep", kDeepestGroup);
  ancestors_.push_back(entry.object);
  for (const Link& link : entry.object->links) VisitLink(entry, link);
  ancestors_.pop_back();
}

void ObjectTree::VisitLink(const Entry& group, const Link& link) {
  Entry entry{.path = JoinPath(group.path, CleanText(link.name)),
              .is_alias = group.is_alias || link.kind == Link::Kind::kSoft};
  source_.reader.Charge(kEntryCost + entry.path.size());
  int hops = kMostSoftLinks;
  entry.object =
      WithErrorContext([&] { return DescribePath(entry.path); }, [&] { return Follow(*group.object, link, hops); });
  if (link.kind == Link::Kind::kExternal) {
    omissions_.push_back({entry.path, "it is a link to another file"});
  } else if (entry.object == nullptr) {
    omissions_.push_back(
        {entry.path, std::format("it is a link to '{}', which is not in this file", CleanText(link.path))});
  } else if (std::ranges::find(ancestors_, entry.object) != ancestors_.end()) {
    omissions_.push_back({entry.path, "it is a link back to a group that contains it"});
  } else {
    Visit(entry);
  }
}

const Object* ObjectTree::Follow(const Object& group, const Link& link, int& hops) {
  if (link.kind == Link::Kind::kHard) return &Load(link.address);
  if (link.kind == Link::Kind::kExternal || --hops < 0) return nullptr;
  source_.reader.Charge(sizeof(std::string_view) * link.path.size());
  const Object* object = link.path.starts_with('/') ? &Load(root_) : &group;
  for (const std::string_view name : Split(link.path, "/")) {
    if (name == ".") continue;
    const Link* next = FindLink(*object, name);
    object = next == nullptr ? nullptr : Follow(*object, *next, hops);
    if (object == nullptr) break;
  }
  return object;
}

const Link* ObjectTree::FindLink(const Object& group, std::string_view name) {
  auto& links = links_by_name_[&group];
  if (links.empty()) {
    for (const Link& link : group.links) links.emplace(link.name, &link);
  }
  const auto found = links.find(name);
  return found == links.end() ? nullptr : found->second;
}

}  // namespace beacon::hdf5
