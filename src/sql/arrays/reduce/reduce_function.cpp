#include "sql/arrays/reduce/reduce_function.h"

#include <atomic>
#include <format>

#include "common/text.h"
#include "duckdb/execution/operator/scan/physical_table_scan.hpp"
#include "duckdb/execution/partition_info.hpp"
#include "sql/arrays/reduce/reduction_run.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

constexpr uint64_t kGroupsABlock = 16 * kBatchRows;

struct ReduceBinding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<ReduceBinding>(*this); }
  bool Equals(const FunctionData& other) const override { return reduction == other.Cast<ReduceBinding>().reduction; }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<const Reduction> reduction;
  // The joins' filters number the columns of the replaced scan.
  duckdb::shared_ptr<duckdb::DynamicTableFilterSet> join_filters;
  duckdb::vector<duckdb::ColumnIndex> filtered_columns;
};

struct ReduceState final : ReductionRun {
  using ReductionRun::ReductionRun;

  std::atomic<uint64_t> next_block = 0;
};

struct ReduceThread final : ReductionThread {
  using ReductionThread::ReductionThread;

  bool has_added_all = false;
  uint64_t block = 0;
  IndexRange groups;  // What is left of the block.
  const std::vector<Summary>* summaries = nullptr;
};

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& context, duckdb::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ReduceBinding>();
  const Reduction& reduction = *binding.reduction;
  std::vector<Argument> arguments;
  ScanPlan plan = PlanOfReduction(context, reduction, arguments);
  if (binding.join_filters && binding.join_filters->HasFilters()) {
    const auto filters =
        binding.join_filters->GetFinalTableFilters(input.op->Cast<duckdb::PhysicalTableScan>(), nullptr);
    if (filters) plan.AddTableFilters(binding.filtered_columns, *filters);
  }
  return WithDuckDbErrors(
      [&] { return duckdb::make_uniq<ReduceState>(context, reduction, std::move(plan), std::move(arguments)); });
}

unique_ptr<duckdb::LocalTableFunctionState> StartThread(duckdb::ExecutionContext& context,
                                                        duckdb::TableFunctionInitInput& input,
                                                        duckdb::GlobalTableFunctionState* state) {
  return duckdb::make_uniq<ReduceThread>(context.client, state->Cast<ReduceState>(), &context.thread, input.op);
}

void Read(ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const Reduction& reduction = *input.bind_data->Cast<ReduceBinding>().reduction;
  auto& state = input.global_state->Cast<ReduceState>();
  auto& thread = input.local_state->Cast<ReduceThread>();
  while (!thread.has_added_all) {
    thread.has_added_all = !WithDuckDbErrors([&] { return thread.AddNextTile(); });
    thread.UpdateProfile(thread.has_added_all);
    if (PauseIfAllowed(input)) return;
  }
  const uint64_t group_count = reduction.grouping.space.group_count();
  while (output.size() == 0) {
    if (thread.groups.size() == 0) {
      thread.block = state.next_block++;
      const uint64_t begin = thread.block * kGroupsABlock;
      if (begin >= group_count) return;
      thread.groups = {begin, std::min(begin + kGroupsABlock, group_count)};
      thread.summaries = &state.Complete(thread.groups);
    }
    const uint64_t end = std::min(thread.groups.begin + kBatchRows, thread.groups.end);
    state.WriteGroups(*thread.summaries, {std::exchange(thread.groups.begin, end), end}, output);
  }
}

duckdb::OperatorPartitionData BlockNumber(ClientContext& /*context*/, duckdb::TableFunctionGetPartitionInput& input) {
  return duckdb::OperatorPartitionData(input.local_state->Cast<ReduceThread>().block);
}

duckdb::InsertionOrderPreservingMap<std::string> Describe(duckdb::TableFunctionToStringInput& input) {
  const Reduction& reduction = *input.bind_data->Cast<ReduceBinding>().reduction;
  auto description = reduction.source->Describe(input.table_function.name);
  std::vector<std::string> keys;
  for (const auto& key : reduction.keys) keys.push_back(key->ToString());
  std::vector<std::string> aggregates;
  aggregates.reserve(reduction.aggregates.size());
  for (const Aggregate& aggregate : reduction.aggregates) aggregates.push_back(aggregate.name);
  if (!keys.empty()) description["Groups by position"] = Join(keys, "\n");
  if (!aggregates.empty()) description["Aggregates"] = Join(aggregates, "\n");
  return description;
}

}  // namespace

unique_ptr<duckdb::LogicalGet> ReducingScan(std::shared_ptr<const Reduction> reduction, const duckdb::LogicalGet& rows,
                                            duckdb::idx_t table_index) {
  duckdb::TableFunction function(std::format("reduce_{}", reduction->source->collection->source().format->name), {},
                                 Read, nullptr, Start, StartThread);
  function.get_partition_data = BlockNumber;
  function.table_scan_progress = ScanProgress;
  function.to_string = Describe;
  function.verify_serialization = false;

  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<std::string> names;
  for (const auto& key : reduction->keys) {
    types.push_back(key->return_type);
    names.push_back(key->GetName());
  }
  for (const Aggregate& aggregate : reduction->aggregates) {
    types.push_back(aggregate.type);
    names.push_back(aggregate.name);
  }
  const uint64_t groups = reduction->grouping.space.group_count();
  auto binding = duckdb::make_uniq<ReduceBinding>();
  binding->reduction = std::move(reduction);
  binding->join_filters = rows.dynamic_filters;
  binding->filtered_columns = rows.GetColumnIds();
  auto scan = duckdb::make_uniq<duckdb::LogicalGet>(table_index, function, std::move(binding), types, names);
  for (size_t i = 0; i < types.size(); ++i) scan->AddColumnId(i);
  scan->SetEstimatedCardinality(groups);
  return scan;
}

std::shared_ptr<const Reduction> ReductionOf(const duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  const auto* binding = dynamic_cast<const ReduceBinding*>(op.Cast<duckdb::LogicalGet>().bind_data.get());
  return binding != nullptr ? binding->reduction : nullptr;
}

}  // namespace beacon
