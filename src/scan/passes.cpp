#include "scan/passes.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace beacon {

std::vector<Pass> PlanPasses(const FileScan& file, std::span<const ScanPart> parts,
                             std::span<const Predicate> predicates) {
  if (parts.empty()) {
    Pass all{.slots = std::vector<size_t>(file.fields.size()), .selection = file.selection};
    std::iota(all.slots.begin(), all.slots.end(), 0);
    return {all};
  }
  std::vector<size_t> filter_slots;
  for (const size_t predicate : file.row_predicates)
    std::ranges::copy(predicates[predicate].slots, std::back_inserter(filter_slots));

  std::map<std::set<size_t>, Pass> by_axes;
  for (size_t part = 0; part < parts.size(); ++part) {
    std::set<size_t> axes;
    for (const auto& slots : {filter_slots, parts[part].slots, parts[part].placing_slots}) {
      std::ranges::copy(file.AxesOf(slots), std::inserter(axes, axes.end()));
    }
    for (const CellMask& mask : file.masks) axes.insert(mask.axes.begin(), mask.axes.end());
    Pass& pass = by_axes.try_emplace(axes, Pass{.slots = filter_slots}).first->second;
    pass.parts.push_back(part);
    pass.slots.insert(pass.slots.end(), parts[part].slots.begin(), parts[part].slots.end());
  }

  std::vector<Pass> passes;
  for (auto& [axes, pass] : by_axes) {
    std::ranges::sort(pass.slots);
    pass.slots.erase(std::ranges::unique(pass.slots).begin(), pass.slots.end());
    pass.selection = file.selection;
    for (size_t axis = 0; axis < pass.selection.size(); ++axis) {
      if (axes.contains(axis)) continue;
      pass.repeat *= pass.selection[axis].count();
      pass.selection[axis] = IndexSet({0, 1});
    }
    passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace beacon
