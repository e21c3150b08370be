#include "scan/grid_list.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include "scan/read_ahead.h"

namespace beacon {
namespace {

GridSummary Summarize(const Table& table, const Grid& grid) {
  const Axes& axes = table.axes();
  GridSummary summary{axes.Names(grid), axes.Sizes(grid)};
  for (size_t i = 0; i < axes.placements.size(); ++i) {
    if (IsOnGrid(axes.placements[i], grid)) summary.variables.push_back(table.dataset().variables[i].name);
  }
  return summary;
}

std::vector<GridSummary> GridsOf(const Source& by_default, const Source& as_stored, const FileInfo& file,
                                 const Member* member) {
  std::shared_ptr<const Table> table = by_default.Open(file, member);
  std::vector<GridSummary> summaries{Summarize(*table, table->grid().value())};
  summaries[0].is_default = true;
  if (table->is_ragged()) table = as_stored.Open(file, member);
  for (const Grid& grid : AllGrids(table->axes())) {
    GridSummary summary = Summarize(*table, grid);
    if (!std::ranges::is_permutation(summary.dimensions, summaries[0].dimensions))
      summaries.push_back(std::move(summary));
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
  const Listing listing = source.ListDatasets(runtime);
  Source by_default = source;
  by_default.options.dimensions.reset();
  Source as_stored = source;  // Naming dimensions leaves ragged arrays where they are.
  as_stored.options.dimensions.emplace();
  std::mutex mutex;
  std::map<GridSummary, uint64_t, DefaultsFirst> file_counts;
  ParallelOnFiles(IsRemote(source), runtime)(listing.files.size(), [&](size_t i) {
    std::vector<GridSummary> grids = GridsOf(by_default, as_stored, listing.files[i], listing.MemberOf(i));
    const std::scoped_lock lock(mutex);
    for (GridSummary& grid : grids) ++file_counts[std::move(grid)];
  });
  std::vector<GridSummary> summaries;
  summaries.reserve(file_counts.size());
  for (const auto& [summary, count] : file_counts) summaries.emplace_back(summary).files = count;
  return summaries;
}

}  // namespace beacon
