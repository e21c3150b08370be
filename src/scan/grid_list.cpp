#include "scan/grid_list.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace beacon {
namespace {

std::vector<GridSummary> GridsOf(const Table& table) {
  const Axes& axes = table.axes();
  const Grid chosen = DefaultGrid(table.dataset(), axes);
  std::vector<Grid> grids = AllGrids(axes);
  std::erase_if(grids, [&](const Grid& grid) { return std::ranges::is_permutation(grid, chosen); });
  grids.push_back(chosen);
  std::vector<GridSummary> summaries;
  for (const Grid& grid : grids) {
    GridSummary& summary = summaries.emplace_back(axes.Names(grid), axes.Sizes(grid));
    summary.is_default = grid == chosen;
    for (size_t i = 0; i < axes.placements.size(); ++i) {
      if (IsOnGrid(axes.placements[i], grid)) summary.variables.push_back(table.dataset().variables[i].name);
    }
  }
  return summaries;
}

struct DefaultsFirst {
  bool operator()(const GridSummary& a, const GridSummary& b) const {
    return std::tie(b.is_default, a.dimensions, a.sizes, a.variables) <
           std::tie(a.is_default, b.dimensions, b.sizes, b.variables);
  }
};

}  // namespace

std::vector<GridSummary> ListGrids(const Source& source, Runtime& runtime) {
  const std::vector<FileInfo> files = source.ListFiles(runtime);
  std::mutex mutex;
  std::map<GridSummary, uint64_t, DefaultsFirst> file_counts;
  ForEachParallel(runtime, files.size(), [&](size_t i) {
    std::vector<GridSummary> grids = GridsOf(*source.Open(files[i]));
    const std::scoped_lock lock(mutex);
    for (GridSummary& grid : grids) ++file_counts[std::move(grid)];
  });
  std::vector<GridSummary> summaries;
  summaries.reserve(file_counts.size());
  for (const auto& [summary, count] : file_counts) summaries.emplace_back(summary).files = count;
  return summaries;
}

}  // namespace beacon
