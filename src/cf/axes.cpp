#include "cf/axes.h"

#include <algorithm>
#include <format>
#include <map>
#include <tuple>
#include <unordered_map>

#include "cf/encoding.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr size_t kUnnamed = SIZE_MAX;

class AxisFinder {
 public:
  explicit AxisFinder(const Dataset& dataset) : variables_(dataset.variables) {
    for (const Dimension& dimension : dataset.dimensions) AxisNamed(dimension.name, dimension.size);
    result_.placements.resize(variables_.size());
  }

  Axes Find() && {
    for (size_t i = 0; i < variables_.size(); ++i) PlaceNamedAxes(variables_[i], result_.placements[i]);
    FindStrings();
    for (Placement& placement : result_.placements) RenameRepeatedAxes(placement);
    NameUnnamedAxes();
    FindBounds();
    return std::move(result_);
  }

 private:
  size_t AxisNamed(const std::string& name, uint64_t size) {
    const auto [found, is_new] = by_name_.try_emplace(name, result_.axes.size());
    if (is_new) result_.axes.push_back({name, size});
    return found->second;
  }

  // A new axis with the first free name of stem + number.
  size_t NewAxis(std::string_view stem, size_t& number, uint64_t size) {
    std::string name;
    do {
      name = std::format("{}{}", stem, number++);
    } while (by_name_.contains(name));
    return AxisNamed(name, size);
  }

  void PlaceNamedAxes(const Variable& variable, Placement& placement) {
    const Shape& shape = variable.array->shape();
    placement.axes.reserve(shape.size());
    for (size_t i = 0; i < shape.size(); ++i) {
      const std::string& name = variable.dimensions.at(i);
      placement.axes.push_back(name.empty() ? kUnnamed : AxisNamed(name, shape[i]));
      if (name.empty()) continue;
      AxisInfo& axis = result_.axes[placement.axes.back()];
      if (axis.size != shape[i]) {
        throw Error("the dimension '{}' has length {}, but {} in '{}'", name, axis.size, shape[i], variable.name);
      }
    }
  }

  void FindStrings() {
    std::vector<bool> has_other_types(result_.axes.size());
    for (size_t i = 0; i < variables_.size(); ++i) {
      if (variables_[i].type == ElementType::kChar) continue;
      for (const size_t axis : result_.placements[i].axes) {
        if (axis != kUnnamed) has_other_types[axis] = true;
      }
    }
    for (size_t i = 0; i < variables_.size(); ++i) {
      Placement& placement = result_.placements[i];
      std::vector<size_t>& axes = placement.axes;
      placement.holds_strings = variables_[i].type == ElementType::kChar && !axes.empty() &&
                                (axes.back() == kUnnamed || !has_other_types[axes.back()]);
      if (placement.holds_strings) axes.pop_back();
      if (axes.size() == 1 && axes[0] != kUnnamed && result_.axes[axes[0]].name == variables_[i].name) {
        result_.axes[axes[0]].has_coordinate = true;
      }
    }
  }

  // A matrix on (level, level) is read on (level, level_2).
  void RenameRepeatedAxes(Placement& placement) {
    const std::vector<size_t> original = placement.axes;
    for (size_t i = 1; i < original.size(); ++i) {
      const auto earlier = std::count(original.begin(), original.begin() + static_cast<ptrdiff_t>(i), original[i]);
      if (original[i] == kUnnamed || earlier == 0) continue;
      const auto [copy, is_new] = repeats_.try_emplace({original[i], earlier});
      if (is_new) {
        const AxisInfo axis = result_.axes[original[i]];
        size_t number = earlier + 1;
        copy->second = NewAxis(axis.name + "_", number, axis.size);
      }
      placement.axes[i] = copy->second;
      placement.repeats_axis = true;
    }
  }

  // How many of a variable's axes number its records. The others lie within one record.
  size_t RecordRank(size_t variable) const {
    const Variable& stored = variables_[variable];
    return std::min(result_.placements[variable].axes.size(), stored.array->shape().size() - stored.element_rank);
  }

  uint64_t CellsBetween(size_t variable, size_t first_axis, size_t end_axis) const {
    const auto shape = variables_[variable].array->shape().begin();
    return CellCount({shape + static_cast<ptrdiff_t>(first_axis), shape + static_cast<ptrdiff_t>(end_axis)});
  }

  // For each length, the first free axis of `family` that has it. Empty if one of them finds none.
  std::vector<size_t> Fit(const Shape& lengths, const std::vector<size_t>& family) const {
    std::vector<size_t> chosen;
    for (const uint64_t length : lengths) {
      const auto found = std::ranges::find_if(family, [&](size_t axis) {
        return result_.axes[axis].size == length && std::ranges::find(chosen, axis) == chosen.end();
      });
      if (found == family.end()) return {};
      chosen.push_back(*found);
    }
    return chosen;
  }

  // Arrays whose lengths fit those of a larger one share its axes; any other starts a family of its own.
  std::vector<size_t> AxesFor(const Shape& lengths, std::string& notice) {
    for (const size_t index : families_with_length_[lengths.back()]) {
      const std::vector<size_t>& family = families_[index];
      std::vector<size_t> chosen = Fit(lengths, family);
      if (chosen.empty()) continue;
      const auto would_also_fit = [&](size_t axis) {
        return std::ranges::find(chosen, axis) == chosen.end() &&
               std::ranges::count(lengths, result_.axes[axis].size) > 0;
      };
      if (const auto other = std::ranges::find_if(family, would_also_fit); other != family.end()) {
        notice = std::format("has unnamed axes and is placed along {}, though {} would fit too",
                             Join(result_.Names(chosen), ", "), result_.axes[*other].name);
      }
      return chosen;
    }
    std::vector<size_t>& family = families_.emplace_back();
    for (const uint64_t length : lengths) {
      family.push_back(NewAxis("phony_dim_", next_phony_, length));
      families_with_length_[length].push_back(families_.size() - 1);
    }
    return family;
  }

  void NameAxesBetween(size_t variable, size_t first_axis, size_t end_axis) {
    Placement& placement = result_.placements[variable];
    Shape lengths;
    for (size_t i = first_axis; i < end_axis; ++i) {
      if (placement.axes[i] == kUnnamed) lengths.push_back(variables_[variable].array->shape()[i]);
    }
    if (lengths.empty()) return;
    const std::vector<size_t> chosen = AxesFor(lengths, placement.notice);
    auto next = chosen.begin();
    for (size_t i = first_axis; i < end_axis; ++i) {
      if (placement.axes[i] == kUnnamed) placement.axes[i] = *next++;
    }
  }

  void NameUnnamedAxes() {
    const auto rank = [&](size_t i) { return result_.placements[i].axes.size(); };
    const auto has_unnamed = [&](size_t i) { return std::ranges::count(result_.placements[i].axes, kUnnamed) > 0; };
    const auto cells_in_record = [&](size_t i) { return CellsBetween(i, RecordRank(i), rank(i)); };
    std::vector<size_t> order;
    for (size_t i = 0; i < variables_.size(); ++i) {
      if (rank(i) > 0) order.push_back(i);
    }
    if (std::ranges::none_of(order, has_unnamed)) return;
    // A table is as large as its records: a member that is an array leads only if all of its members are.
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
      const size_t records = RecordRank(i);
      return std::tuple(CellsBetween(i, 0, records), records, records == rank(i), cells_in_record(i));
    });
    if (has_unnamed(order.front())) result_.largest_unnamed = order.front();
    for (const size_t i : order) NameAxesBetween(i, 0, RecordRank(i));

    // An axis within a record is never one that numbers records, whatever its length.
    families_with_length_.clear();
    std::ranges::stable_sort(order, std::greater(), cells_in_record);
    for (const size_t i : order) NameAxesBetween(i, RecordRank(i), rank(i));
  }

  void FindBounds() {
    std::unordered_map<std::string_view, size_t> variable_named;
    for (size_t i = 0; i < variables_.size(); ++i) {
      for (const std::string_view attribute : {"bounds", "climatology"}) {
        const std::string_view name = TextAttribute(variables_[i], attribute);
        if (name.empty()) continue;
        for (size_t j = variable_named.size(); j < variables_.size(); ++j)
          variable_named.emplace(variables_[j].name, j);
        for (const std::string& path : PathsInScope(variables_[i], name)) {
          const auto found = variable_named.find(path);
          if (found == variable_named.end() || found->second == i) continue;
          result_.placements[found->second].bounds_of = i;
          break;
        }
      }
    }
  }

  const std::vector<Variable>& variables_;
  Axes result_;
  std::unordered_map<std::string, size_t> by_name_;
  std::map<std::pair<size_t, ptrdiff_t>, size_t> repeats_;
  std::vector<std::vector<size_t>> families_;
  std::unordered_map<uint64_t, std::vector<size_t>> families_with_length_;
  size_t next_phony_ = 0;
};

}  // namespace

std::optional<size_t> Axes::Find(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &AxisInfo::name);
  if (found == axes.end()) return std::nullopt;
  return found - axes.begin();
}

std::vector<std::string> Axes::Names(const std::vector<size_t>& indexes) const {
  std::vector<std::string> names(indexes.size());
  std::ranges::transform(indexes, names.begin(), [&](size_t axis) { return axes[axis].name; });
  return names;
}

Shape Axes::Sizes(const std::vector<size_t>& indexes) const {
  Shape sizes(indexes.size());
  std::ranges::transform(indexes, sizes.begin(), [&](size_t axis) { return axes[axis].size; });
  return sizes;
}

Axes FindAxes(const Dataset& dataset) { return AxisFinder(dataset).Find(); }

std::vector<std::string> PathsInScope(const Variable& variable, std::string_view name) {
  if (name.starts_with('/')) return {std::string(name.substr(1))};
  std::vector<std::string> paths;
  std::string_view group = variable.name;
  for (size_t slash = group.rfind('/'); slash != std::string_view::npos; slash = group.rfind('/')) {
    group = group.substr(0, slash);
    paths.push_back(std::format("{}/{}", group, name));
  }
  paths.emplace_back(name);
  return paths;
}

}  // namespace beacon
