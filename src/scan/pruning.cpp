#include "scan/pruning.h"

#include <algorithm>
#include <map>

#include "array/memory_array.h"
#include "scan/tiler.h"

namespace beacon {
namespace {

constexpr uint64_t kPieceCells = 1 << 20;
constexpr uint64_t kMaxMaskCells = 4 << 20;
constexpr uint64_t kMaxRanges = 1 << 20;

// Appends the indexes of `range` whose flag is set, and returns where the flags after them start.
const uint8_t* AppendKept(IndexRange range, const uint8_t* keep, IndexSet& kept) {
  const uint8_t* end = keep + range.size();
  for (const uint8_t* run = std::find(keep, end, 1); run != end;) {
    const uint8_t* run_end = std::find(run, end, 0);
    kept.Append({range.begin + (run - keep), range.begin + (run_end - keep)});
    run = std::find(run_end, end, 1);
  }
  return end;
}

class Pruner {
 public:
  Pruner(const std::shared_ptr<FileScan>& file, PredicateEvaluator& evaluator)
      : file_(file), grid_(file->table->shape()), evaluator_(evaluator) {}

  Shape SizesOf(const std::vector<size_t>& axes) const {
    Shape sizes(axes.size());
    std::ranges::transform(axes, sizes.begin(), [&](size_t axis) { return grid_[axis]; });
    return sizes;
  }

  // False if the predicate is left to the rows.
  bool Apply(size_t number, const Predicate& predicate, const std::vector<size_t>& axes, uint64_t cells) {
    if (std::ranges::any_of(predicate.slots, [&](size_t slot) { return file_->fields[slot].is_computed; }))
      return false;
    if (axes.empty()) return ApplyToFile(number);
    // What fills the grid is data, which all threads filter as they read it. A short coordinate is the exception.
    if (cells == file_->table->rows() && (cells > kPieceCells || !ReadsOnlyCoordinates(predicate))) return false;
    if (axes.size() == 1) return ApplyToAxis(number, axes[0]);
    return cells <= kMaxMaskCells && ApplyToCells(number, axes);
  }

  bool is_empty() const { return is_empty_; }

  void StoreMasks() {
    for (auto& [axes, keep] : masks_) {
      file_->masks.push_back({axes, std::make_shared<MemoryArray>(SizesOf(axes), 1, keep)});
    }
  }

 private:
  bool ReadsOnlyCoordinates(const Predicate& predicate) const {
    return std::ranges::all_of(
        predicate.slots, [&](size_t slot) { return file_->fields[slot].axes.empty() || file_->IsCoordinate(slot); });
  }

  Selection FirstCell() const { return {grid_.size(), IndexSet({0, 1})}; }

  bool Evaluate(size_t number, Selection selection) {
    const Tile tile(file_, std::move(selection));
    keep_.resize(tile.rows);
    return evaluator_.Evaluate(number, tile, keep_);
  }

  void Narrow(size_t axis, IndexSet kept) {
    is_empty_ |= kept.empty();
    file_->selection[axis] = std::move(kept);
  }

  bool ApplyToFile(size_t number) {
    if (!Evaluate(number, FirstCell())) return false;
    is_empty_ |= keep_[0] == 0;
    return true;
  }

  bool ApplyToAxis(size_t number, size_t axis) {
    Selection line = FirstCell();
    line[axis] = file_->selection[axis];
    Tiler pieces(std::move(line), {Shape(grid_.size(), 1), Shape(grid_.size(), kPieceCells)});
    IndexSet kept;
    while (const std::optional<Selection> piece = pieces.Next()) {
      if (!Evaluate(number, *piece) || kept.ranges().size() > kMaxRanges) return false;
      const uint8_t* keep = keep_.data();
      for (const IndexRange range : (*piece)[axis].ranges()) keep = AppendKept(range, keep, kept);
    }
    Narrow(axis, std::move(kept));
    return true;
  }

  bool ApplyToCells(size_t number, const std::vector<size_t>& axes) {
    Selection plane = FirstCell();
    for (const size_t axis : axes) plane[axis] = IndexSet({0, grid_[axis]});
    if (!Evaluate(number, std::move(plane))) return false;
    std::vector<uint8_t>& mask = masks_.try_emplace(axes, keep_).first->second;
    std::ranges::transform(mask, keep_, mask.begin(), std::bit_and<>());

    // An index stays if any cell with that index does.
    const Shape sizes = SizesOf(axes);
    for (size_t i = 0; i < axes.size(); ++i) {
      const Broadcast onto_axis(sizes, {&i, 1});
      std::vector<uint8_t> any(sizes[i]);
      const uint64_t step = onto_axis.steps_within_run() ? 1 : 0;
      onto_axis.ForEachRun(0, mask.size(), [&](uint64_t cell, uint64_t index, uint64_t length) {
        for (uint64_t k = 0; k < length; ++k) any[index + (k * step)] |= mask[cell + k];
      });
      IndexSet kept;
      AppendKept({0, sizes[i]}, any.data(), kept);
      Narrow(axes[i], kept.Intersect(file_->selection[axes[i]]));
    }
    return true;
  }

  const std::shared_ptr<FileScan>& file_;
  const Shape& grid_;
  PredicateEvaluator& evaluator_;
  std::vector<uint8_t> keep_;
  std::map<std::vector<size_t>, std::vector<uint8_t>> masks_;
  bool is_empty_ = false;
};

}  // namespace

bool Prune(const std::shared_ptr<FileScan>& file, std::span<const Predicate> predicates,
           PredicateEvaluator& evaluator) {
  Pruner pruner(file, evaluator);
  // Those on the fewest cells first: they may leave nothing to read for the others.
  std::multimap<uint64_t, std::pair<size_t, std::vector<size_t>>> by_cells;
  for (size_t i = 0; i < predicates.size(); ++i) {
    std::vector<size_t> axes = file->AxesOf(predicates[i].slots);
    const uint64_t cells = CellCount(pruner.SizesOf(axes));
    by_cells.emplace(cells, std::pair(i, std::move(axes)));
  }
  for (const auto& [cells, entry] : by_cells) {
    const auto& [number, axes] = entry;
    const bool is_applied = pruner.Apply(number, predicates[number], axes, cells);
    if (pruner.is_empty()) return false;
    if (!is_applied && !predicates[number].is_hint) file->row_predicates.push_back(number);
  }
  std::ranges::sort(file->row_predicates);
  pruner.StoreMasks();
  return true;
}

}  // namespace beacon
