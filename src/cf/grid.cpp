#include "cf/grid.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "cf/column_type.h"

namespace beacon {
namespace {

struct Candidate {
  Grid grid;
  Grid sorted;
  size_t native = 0;  // Variables on exactly these axes.
};

std::vector<Candidate> Candidates(const Axes& axes, const std::function<bool(size_t)>& counts) {
  std::vector<Candidate> candidates;
  std::map<Grid, size_t> positions;
  for (size_t i = 0; i < axes.placements.size(); ++i) {
    const Grid& grid = axes.placements[i].axes;
    if (grid.empty() || !counts(i)) continue;
    Grid sorted = grid;
    std::ranges::sort(sorted);
    const auto [position, is_new] = positions.try_emplace(sorted, candidates.size());
    if (is_new) candidates.push_back({grid, std::move(sorted)});
    ++candidates[position->second].native;
  }
  return candidates;
}

// A spectrum or a bin axis on a few variables must not multiply the rows of all the others.
bool OnlyDecorates(const Axes& axes, const Candidate& larger, const Candidate& smaller) {
  return smaller.grid.size() >= 2 && smaller.native > larger.native &&
         std::ranges::none_of(larger.grid, [&](size_t axis) {
           return axes.axes[axis].has_coordinate && !std::ranges::binary_search(smaller.sorted, axis);
         });
}

// Those that only their sizes tell apart.
std::vector<Grid> BestCandidates(const Axes& axes, const std::vector<Candidate>& candidates) {
  std::vector<std::vector<const Candidate*>> by_last_axis(axes.axes.size());
  for (const Candidate& candidate : candidates) by_last_axis[candidate.sorted.back()].push_back(&candidate);
  std::vector<Grid> best;
  std::pair<size_t, size_t> best_score;
  for (const Candidate& candidate : candidates) {
    size_t kept = 0;
    bool is_dropped = false;
    for (const size_t axis : candidate.sorted) {
      for (const Candidate* part : by_last_axis[axis]) {
        if (!std::ranges::includes(candidate.sorted, part->sorted)) continue;
        kept += part->native;
        is_dropped |= OnlyDecorates(axes, candidate, *part);
      }
    }
    const std::pair score(kept, candidate.native);
    if (is_dropped || score < best_score) continue;
    if (score > best_score) best.clear();
    best.push_back(candidate.grid);
    best_score = score;
  }
  return best;
}

std::vector<Grid> BestGrids(const Dataset& dataset, const Axes& axes) {
  std::vector<Candidate> candidates = Candidates(axes, [&](size_t i) {
    const Placement& placement = axes.placements[i];
    const Variable& variable = dataset.variables[i];
    return ValueTypeOf(variable.type) != ValueType::kText && !placement.bounds_of && !variable.is_derived &&
           variable.element_rank == 0 && !placement.repeats_axis;
  });
  if (candidates.empty()) {
    candidates = Candidates(axes, [&](size_t i) { return !axes.placements[i].bounds_of; });
  }
  return BestCandidates(axes, candidates);
}

}  // namespace

Grid DefaultGrid(const Dataset& dataset, const Axes& axes) {
  if (axes.largest_unnamed) return axes.placements[*axes.largest_unnamed].axes;
  const std::vector<Grid> best = BestGrids(dataset, axes);
  return best.empty()
             ? Grid()
             : *std::ranges::max_element(best, {}, [&](const Grid& grid) { return CellCount(axes.Sizes(grid)); });
}

bool SizesChooseGrid(const Dataset& dataset, const Axes& axes) {
  return axes.largest_unnamed || BestGrids(dataset, axes).size() > 1;
}

std::optional<Grid> NamedGrid(const Axes& axes, const std::vector<std::string>& names) {
  Grid listed;
  for (const std::string& name : names) {
    const auto axis = axes.Find(name);
    if (axis && std::ranges::find(listed, *axis) == listed.end()) listed.push_back(*axis);
  }
  if (listed.empty() && !names.empty()) return std::nullopt;
  const Placement* leading = nullptr;
  for (const Placement& placement : axes.placements) {
    if (IsOnGrid(placement, listed) && (leading == nullptr || placement.axes.size() > leading->axes.size())) {
      leading = &placement;
    }
  }
  if (leading == nullptr) return listed;
  std::erase_if(listed, [&](size_t axis) { return std::ranges::count(leading->axes, axis) > 0; });
  listed.insert(listed.end(), leading->axes.begin(), leading->axes.end());
  return listed;
}

std::vector<Grid> AllGrids(const Axes& axes) {
  std::vector<Grid> grids;
  for (Candidate& candidate : Candidates(axes, [](size_t) { return true; })) grids.push_back(std::move(candidate.grid));
  return grids;
}

bool IsOnGrid(const Placement& placement, const Grid& grid) {
  return std::ranges::all_of(placement.axes, [&](size_t axis) { return std::ranges::find(grid, axis) != grid.end(); });
}

}  // namespace beacon
