#include "sql/rows/statistics.h"

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/storage/statistics/base_statistics.hpp"
#include "duckdb/storage/storage_index.hpp"

namespace beacon {
namespace {

using duckdb::BaseStatistics;
using duckdb::MultiFileBindData;
using duckdb::StorageIndex;
using duckdb::unique_ptr;

bool IsAsStored(const MultiFileBindData& bind, duckdb::idx_t column) {
  return bind.initial_reader && bind.file_list->GetExpandResult() == duckdb::FileExpandResult::SINGLE_FILE &&
         column < std::min(bind.initial_reader->columns.size(), bind.types.size()) &&
         bind.initial_reader->columns[column].type == bind.types[column] &&
         std::ranges::count(bind.reader_bind.hive_partitioning_indexes, column,
                            &duckdb::HivePartitioningIndex::index) == 0;
}

unique_ptr<BaseStatistics> OfColumn(duckdb::ClientContext& context, const duckdb::FunctionData* data,
                                    duckdb::column_t column) {
  const auto& bind = data->Cast<MultiFileBindData>();
  if (!IsAsStored(bind, column)) return nullptr;
  unique_ptr<BaseStatistics> statistics =
      bind.initial_reader->GetStatistics(context, bind.initial_reader->columns[column].name);
  return statistics && statistics->GetType() == bind.types[column] ? std::move(statistics) : nullptr;
}

// DuckDB answers `max(x)` from these. But it keeps only 8 bytes of text, takes NaN for the maximum of floats that may
// have one, and after a nested column looks at another column to see whether they are exact.
class SoundRowGroup final : public duckdb::PartitionRowGroup {
 public:
  SoundRowGroup(const MultiFileBindData& bind, duckdb::shared_ptr<PartitionRowGroup> given)
      : bind_(bind), given_(std::move(given)) {}

  unique_ptr<BaseStatistics> GetColumnStatistics(const StorageIndex& index) override {
    return IsAsStored(bind_, index.GetPrimaryIndex()) ? given_->GetColumnStatistics(index) : nullptr;
  }

  bool MinMaxIsExact(const BaseStatistics& statistics, const StorageIndex& index) override {
    return statistics.GetStatsType() == duckdb::StatisticsType::NUMERIC_STATS && !statistics.GetType().IsFloating() &&
           IsAsStored(bind_, index.GetPrimaryIndex()) &&
           std::ranges::none_of(std::span(bind_.types).first(index.GetPrimaryIndex() + 1),
                                &duckdb::LogicalType::IsNested) &&
           given_->MinMaxIsExact(statistics, index);
  }

 private:
  const MultiFileBindData& bind_;
  duckdb::shared_ptr<PartitionRowGroup> given_;
};

}  // namespace

void KeepSoundStatistics(duckdb::TableFunction& function) {
  function.statistics = OfColumn;
  if (function.get_partition_stats == nullptr) return;
  static const auto of_parquet = function.get_partition_stats;  // No other format has any.
  function.get_partition_stats = [](duckdb::ClientContext& context, duckdb::GetPartitionStatsInput& input) {
    duckdb::vector<duckdb::PartitionStatistics> groups = of_parquet(context, input);
    for (duckdb::PartitionStatistics& group : groups) {
      if (!group.partition_row_group) continue;
      group.partition_row_group =
          duckdb::make_shared_ptr<SoundRowGroup>(input.bind_data->Cast<MultiFileBindData>(), group.partition_row_group);
    }
    return groups;
  };
}

}  // namespace beacon
