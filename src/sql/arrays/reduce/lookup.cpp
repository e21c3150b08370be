#include "sql/arrays/reduce/lookup.h"

#include <cstring>

#include "common/checked.h"
#include "sql/arrays/reduce/reduction_run.h"

namespace beacon {
namespace {

// One column's value for every group.
struct GroupValues {
  GroupValues(size_t width, uint64_t groups) : width(width), values(width * groups), present(groups) {}

  size_t width;
  GroupArray<uint8_t> values;
  GroupArray<uint8_t> present;
};

class LookupReader final : public ComputedReader {
 public:
  // Where there is no group, the match column is false and the others are NULL.
  LookupReader(const GroupSpace& space, const GroupValues& column, bool is_match)
      : segmenter_(space), column_(column), is_match_(is_match) {}

  void StartTile(const Tile& tile) override { segmenter_.StartTile(tile); }

  void Read(uint64_t first_row, size_t count, duckdb::Vector& out) override {
    uint8_t* present = is_match_ ? out.GetData() : present_.data();
    for (const auto [row, length, group, steps] : segmenter_.Within(first_row, count)) {
      if (steps) {
        std::memcpy(present + row, &column_.present[group], length);
      } else {
        std::memset(present + row, group != kNoGroup ? column_.present[group] : 0, length);
      }
      if (is_match_ || group == kNoGroup) continue;
      const size_t width = column_.width;
      for (uint64_t i = 0; i < (steps ? 1 : length); ++i) {
        std::memcpy(out.GetData() + ((row + i) * width), &column_.values[group * width], (steps ? length : 1) * width);
      }
    }
    if (is_match_ || CountRows(present, count) == count) return;
    BitsOfMask(present, count, validity_.data());
    duckdb::FlatVector::Validity(out).Initialize(validity_.data(), kBatchRows);
  }

 private:
  Segmenter segmenter_;
  const GroupValues& column_;
  bool is_match_;
  RowMask present_;
  std::array<uint64_t, kBatchRows / 64> validity_{};
};

class LookupValues final : public ComputedValues {
 public:
  LookupValues(duckdb::ClientContext& context, const Reduction& target, const GroupSpace& space)
      : space_(space), runtime_(context, ContextRuntime::Phase::kExecuting), reservation_(runtime_) {
    const uint64_t groups = target.grouping.space.group_count();
    uint64_t bytes = groups;
    for (const Aggregate& aggregate : target.aggregates) {
      bytes += groups * (columns_.emplace_back(duckdb::GetTypeIdSize(aggregate.type.InternalType()), groups).width + 1);
    }
    columns_.emplace_back(0, groups);
    reservation_.GrowTo(bytes);

    std::vector<Argument> arguments;
    ScanPlan plan = PlanOfReduction(context, target, arguments);
    ReductionRun run(context, target, std::move(plan), std::move(arguments));
    run.AddAllTiles(context);
    ForEachParallel(runtime_, CeilDivide(groups, kBatchRows), [&](size_t batch) {
      const IndexRange range{batch * kBatchRows, std::min((batch + 1) * kBatchRows, groups)};
      Keep(target, run.Complete(range), range);
    });
  }

  std::unique_ptr<ComputedReader> NewReader(size_t column) const override {
    return std::make_unique<LookupReader>(space_, columns_[column], column + 1 == columns_.size());
  }

 private:
  void Keep(const Reduction& target, const std::vector<Summary>& summaries, IndexRange groups) {
    uint8_t* matches = &columns_.back().present[groups.begin];
    summaries[*target.presence].HasValues(groups, matches);
    for (size_t i = 0; i < target.aggregates.size(); ++i) {
      const Aggregate& aggregate = target.aggregates[i];
      const GroupValues& column = columns_[i];
      duckdb::Vector values(aggregate.type, &column.values[groups.begin * column.width]);
      WriteAggregate(aggregate, summaries[aggregate.argument], groups, values);
      RowMask present;
      const uint64_t* validity = duckdb::FlatVector::Validity(values).GetData();
      if (validity != nullptr) MaskOfBits(validity, groups.size(), present);
      std::copy_n(Both(matches, validity != nullptr ? present.data() : AllRows(), groups.size(), present),
                  groups.size(), &column.present[groups.begin]);
    }
  }

  const GroupSpace& space_;
  ContextRuntime runtime_;
  Reservation reservation_;
  std::vector<GroupValues> columns_;
};

}  // namespace

Lookup::Lookup(std::shared_ptr<const Reduction> target, GroupSpace space)
    : target_(std::move(target)), space_(std::move(space)) {
  for (const Aggregate& aggregate : target_->aggregates) types.push_back(aggregate.type);
  types.emplace_back(duckdb::LogicalType::BOOLEAN);
}

std::shared_ptr<const ComputedValues> Lookup::Compute(duckdb::ClientContext& context) const {
  return std::make_shared<LookupValues>(context, *target_, space_);
}

}  // namespace beacon
