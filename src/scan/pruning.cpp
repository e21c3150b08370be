#include "scan/pruning.h"

#include <algorithm>
#include <map>

#include "array/memory_array.h"
#include "scan/index/record.h"
#include "scan/tiler.h"

namespace beacon {
namespace {

constexpr uint64_t kPieceCells = 1 << 20;
constexpr uint64_t kMaxMaskCells = 16 << 20;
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

// A mask that holds only the box in which the selection lies.
class BoxMask final : public Array {
 public:
  BoxMask(Shape shape, Box box, std::vector<uint8_t> keep)
      : Array(std::move(shape), 1), box_(std::move(box)), keep_(std::move(keep)) {}

  void Read(const Box& box, ReadContext& /*context*/, Block& out) const override {
    Box own = box;
    std::ranges::transform(box.origin, box_.origin, own.origin.begin(), std::minus());
    CopyBox(keep_.data() + beacon::FirstCell(box_.extent, own), box_.extent, box.extent, 1, out);
  }

 private:
  Box box_;
  std::vector<uint8_t> keep_;
};

// On each axis of `box`, the indexes that any cell of the mask has.
Selection IndexesOf(const std::vector<uint8_t>& mask, const Box& box) {
  Selection indexes(box.extent.size());
  for (size_t i = 0; i < indexes.size(); ++i) {
    const Broadcast onto_axis(box.extent, {&i, 1});
    std::vector<uint8_t> any(box.extent[i]);
    const uint64_t step = onto_axis.steps_within_run() ? 1 : 0;
    onto_axis.ForEachRun(0, mask.size(), [&](uint64_t cell, uint64_t index, uint64_t length) {
      for (uint64_t k = 0; k < length; ++k) any[index + (k * step)] |= mask[cell + k];
    });
    AppendKept({box.origin[i], box.origin[i] + box.extent[i]}, any.data(), indexes[i]);
  }
  return indexes;
}

class Pruner {
 public:
  Pruner(const std::shared_ptr<FileScan>& file, std::span<const Predicate> predicates, PredicateEvaluator& evaluator,
         MaskCache* masks)
      : file_(file), grid_(file->table->shape()), predicates_(predicates), evaluator_(evaluator), masks_(masks) {}

  Shape SizesOf(const std::vector<size_t>& axes) const {
    Shape sizes(axes.size());
    std::ranges::transform(axes, sizes.begin(), [&](size_t axis) { return grid_[axis]; });
    return sizes;
  }

  // For all the predicates that vary along just these axes. Returns those that are left to the rows.
  std::vector<size_t> Apply(const std::vector<size_t>& numbers, const std::vector<size_t>& axes) {
    std::vector<size_t> left_over;
    std::vector<size_t> on_plane;
    for (const size_t number : numbers) {
      if (is_empty_) break;
      const bool is_worth = IsWorthApplying(predicates_[number], axes);
      if (is_worth && axes.size() > 1) {
        on_plane.push_back(number);
      } else if (!is_worth || !(axes.empty() ? ApplyToFile(number) : ApplyToAxis(number, axes[0]))) {
        left_over.push_back(number);
      }
    }
    if (!on_plane.empty()) std::ranges::copy(ApplyToPlane(on_plane, axes), std::back_inserter(left_over));
    return left_over;
  }

  bool is_empty() const { return is_empty_; }

 private:
  // Around what is still selected on those axes.
  Box BoxOn(const std::vector<size_t>& axes) const {
    Box box;
    for (const size_t axis : axes) {
      const std::vector<IndexRange>& ranges = file_->selection[axis].ranges();
      box.origin.push_back(ranges.front().begin);
      box.extent.push_back(ranges.back().end - ranges.front().begin);
    }
    return box;
  }

  bool IsWorthApplying(const Predicate& predicate, const std::vector<size_t>& axes) const {
    const auto all_slots = [&](auto test) { return std::ranges::all_of(predicate.slots, test); };
    if (!all_slots([&](size_t slot) { return !file_->fields[slot].is_computed; })) return false;
    if (axes.empty()) return true;
    const uint64_t cells = CellCount(BoxOn(axes).extent);
    if (axes.size() > 1 && cells > kMaxMaskCells) return false;
    if (CellCount(SizesOf(axes)) != file_->table->rows()) return true;
    // What fills the grid is data, which all threads filter as they read it. The exceptions are a short coordinate,
    // and a plane that the next time step's file will have too.
    const bool may_come_again = masks_ != nullptr && axes.size() > 1;
    return (cells <= kPieceCells || may_come_again) && all_slots([&](size_t slot) {
             const size_t rank = file_->fields[slot].axes.size();
             return rank == 0 || file_->IsCoordinate(slot) ||
                    (may_come_again && rank < grid_.size() && grid_.size() > axes.size());
           });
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

  std::vector<size_t> ApplyToPlane(const std::vector<size_t>& numbers, const std::vector<size_t>& axes) {
    const Box box = BoxOn(axes);
    Selection plane = FirstCell();
    std::string signature;
    for (size_t i = 0; i < axes.size(); ++i) {
      plane[axes[i]] = IndexSet({box.origin[i], box.origin[i] + box.extent[i]});
      Put(std::array{axes[i], grid_[axes[i]], box.origin[i], box.extent[i]}, signature);
    }
    std::vector<size_t> slots;
    for (const size_t number : numbers) {
      Put(~number, signature);
      std::ranges::copy_if(predicates_[number].slots, std::back_inserter(slots),
                           [&](size_t slot) { return std::ranges::count(slots, slot) == 0; });
    }
    if (masks_ != nullptr) evaluator_.AppendSignature({file_, plane}, slots, signature);
    std::shared_ptr<const PlaneMask> mask = masks_ != nullptr ? masks_->Find(signature) : nullptr;
    if (!mask) {
      mask = MaskOf(numbers, plane, SizesOf(axes), box);
      if (masks_ != nullptr) masks_->Add(std::move(signature), mask);
    }
    if (mask->keep) {
      file_->masks.push_back({axes, mask->keep});
      for (size_t i = 0; i < axes.size(); ++i) Narrow(axes[i], mask->indexes[i].Intersect(file_->selection[axes[i]]));
    }
    return mask->left_over;
  }

  std::shared_ptr<const PlaneMask> MaskOf(const std::vector<size_t>& numbers, const Selection& plane, Shape sizes,
                                          const Box& box) {
    auto mask = std::make_shared<PlaneMask>();
    std::vector<uint8_t> keep(CellCount(box.extent), 1);
    for (const size_t number : numbers) {
      if (Evaluate(number, plane)) {
        std::ranges::transform(keep, keep_, keep.begin(), std::bit_and<>());
      } else {
        mask->left_over.push_back(number);
      }
    }
    if (mask->left_over.size() == numbers.size()) return mask;
    mask->indexes = IndexesOf(keep, box);
    mask->keep = std::make_shared<BoxMask>(std::move(sizes), box, std::move(keep));
    return mask;
  }

  const std::shared_ptr<FileScan>& file_;
  const Shape& grid_;
  std::span<const Predicate> predicates_;
  PredicateEvaluator& evaluator_;
  MaskCache* masks_;
  std::vector<uint8_t> keep_;
  bool is_empty_ = false;
};

}  // namespace

std::shared_ptr<const PlaneMask> MaskCache::Find(const std::string& signature) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == signature; });
  return found != recent_.end() ? found->second : nullptr;
}

void MaskCache::Add(std::string signature, std::shared_ptr<const PlaneMask> mask) {
  constexpr size_t kMostMasks = 4;
  constexpr size_t kLongestSignature = 64 << 20;
  if (signature.size() > kLongestSignature || Find(signature)) return;
  const std::scoped_lock lock(mutex_);
  if (recent_.size() == kMostMasks) recent_.pop_back();
  recent_.emplace_front(std::move(signature), std::move(mask));
}

bool Prune(const std::shared_ptr<FileScan>& file, std::span<const Predicate> predicates, PredicateEvaluator& evaluator,
           MaskCache* masks) {
  Pruner pruner(file, predicates, evaluator, masks);
  // Those on the fewest cells first: they may leave nothing to read for the others.
  std::map<std::pair<uint64_t, std::vector<size_t>>, std::vector<size_t>> by_axes;
  for (size_t i = 0; i < predicates.size(); ++i) {
    std::vector<size_t> axes = file->AxesOf(predicates[i].slots);
    const uint64_t cells = CellCount(pruner.SizesOf(axes));
    by_axes[{cells, std::move(axes)}].push_back(i);
  }
  for (const auto& [place, numbers] : by_axes) {
    std::ranges::copy_if(pruner.Apply(numbers, place.second), std::back_inserter(file->row_predicates),
                         [&](size_t number) { return !predicates[number].is_hint; });
    if (pruner.is_empty()) return false;
  }
  std::ranges::sort(file->row_predicates);
  return true;
}

}  // namespace beacon
