#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "array/dataset.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/links.h"
#include "formats/hdf5/stored_dataset.h"
#include "formats/hdf5/superblock.h"

namespace beacon::hdf5 {

// A group, a dataset or, if it is neither, a named type.
struct Object {
  uint64_t address = kNoAddress;
  std::vector<StoredAttribute> attributes;
  std::optional<StoredDataset> dataset;
  bool is_group = false;
  std::vector<Link> links;
};

// One path to an object. There may be several.
struct Entry {
  std::string path;
  const Object* object = nullptr;
  bool is_alias = false;  // The path goes through a soft link.
};

// Every object that the root group leads to. It points into the reader's bytes.
class ObjectTree {
 public:
  // `source` must outlive this.
  ObjectTree(const Source& source, const Superblock& superblock);

  // Each group comes before what is in it; the root, whose path is "", is first.
  const std::vector<Entry>& entries() const { return entries_; }
  // The links that lead to nothing in this file.
  const std::vector<Omission>& omissions() const { return omissions_; }

 private:
  const Object& Load(uint64_t address);
  void Visit(const Entry& entry);
  void VisitLink(const Entry& group, const Link& link);
  // Null if the link dangles or leaves the file. Each soft link on the way uses up one of the `hops`.
  const Object* Follow(const Object& group, const Link& link, int& hops);
  const Link* FindLink(const Object& group, std::string_view name);

  const Source& source_;
  SharedMessages shared_;
  uint64_t root_;
  std::map<uint64_t, Object> objects_;
  std::map<const Object*, std::map<std::string_view, const Link*>> links_by_name_;
  std::vector<const Object*> ancestors_;
  std::vector<Entry> entries_;
  std::vector<Omission> omissions_;
};

// How errors name the object at `path`.
std::string DescribePath(const std::string& path);

}  // namespace beacon::hdf5
