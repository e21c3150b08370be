#include "formats/zarr/dimensions.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace beacon::zarr {
namespace {

class Definitions {
 public:
  explicit Definitions(const std::vector<NamedAxes>& arrays) {
    for (const NamedAxes& array : arrays) {
      for (size_t axis = 0; axis < array.names.size(); ++axis) lengths_[array.names[axis]].insert(array.shape[axis]);
    }
  }

  std::string Resolve(const std::string& path, const std::string& name, uint64_t length) {
    if (name.empty() || (lengths_[name].size() == 1 && Define(name, length))) return name;
    // As in netCDF, a group sees the dimensions of those around it.
    size_t group_end = 0;
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', group_end)) {
      std::string outer = path.substr(0, group_end) + name;
      if (const auto found = defined_.find(outer); found != defined_.end() && found->second == length) return outer;
      group_end = slash + 1;
    }
    for (const std::string& own : {path.substr(0, group_end) + name, JoinPath(path, name)}) {
      if (Define(own, length)) return own;
    }
    return "";
  }

  std::vector<Dimension> dimensions;

 private:
  // False if the name is taken by another length.
  bool Define(const std::string& name, uint64_t length) {
    const auto [found, is_new] = defined_.try_emplace(name, length);
    if (is_new) dimensions.push_back({name, length});
    return found->second == length;
  }

  std::unordered_map<std::string, std::set<uint64_t>> lengths_;
  std::unordered_map<std::string, uint64_t> defined_;
};

}  // namespace

std::vector<Dimension> DefineDimensions(std::vector<NamedAxes>& arrays) {
  Definitions definitions(arrays);
  // Outer groups have the first claim to a name, and within a group the coordinate has.
  std::vector<NamedAxes*> order;
  order.reserve(arrays.size());
  for (NamedAxes& array : arrays) order.push_back(&array);
  std::ranges::stable_sort(order, {}, [](const NamedAxes* array) {
    const bool is_coordinate = array->names.size() == 1 && array->names[0] == BaseName(array->path);
    return std::pair(std::ranges::count(array->path, '/'), !is_coordinate);
  });
  for (NamedAxes* array : order) {
    for (size_t axis = 0; axis < array->names.size(); ++axis) {
      array->names[axis] = definitions.Resolve(array->path, array->names[axis], array->shape[axis]);
    }
  }
  return std::move(definitions.dimensions);
}

}  // namespace beacon::zarr
