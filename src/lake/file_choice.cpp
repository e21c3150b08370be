#include "lake/file_choice.h"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace beacon::lake {
namespace {

// Clears those of `files` whose partition values fail. One that lacks a value is kept.
void TestPartitions(duckdb::ClientContext& context, const Snapshot& table, const duckdb::Expression& condition,
                    std::span<const DataFile*> files) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const size_t column : table.partition_columns) types.push_back(table.fields[column].type);
  duckdb::DataChunk values;
  values.Initialize(context, types);
  values.SetCardinality(files.size());
  std::vector<bool> is_used(types.size());
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
      condition, [&](const auto& reference) { is_used[reference.index] = true; });
  std::vector<bool> keeps(files.size());
  for (size_t i = 0; i < types.size(); ++i) {
    for (size_t row = 0; is_used[i] && row < files.size(); ++row) {
      const std::optional<duckdb::Value> value = files[row]->PartitionValue(table.partition_columns[i]);
      if (!value) keeps[row] = true;
      value ? values.SetValue(i, row, *value) : duckdb::FlatVector::SetNull(values.data[i], row, true);
    }
  }
  duckdb::SelectionVector passed(files.size());
  try {
    const size_t count = duckdb::ExpressionExecutor(context, condition).SelectExpression(values, passed);
    for (size_t i = 0; i < count; ++i) keeps[passed.get_index(i)] = true;
  } catch (const duckdb::Exception&) {
    return;  // Other conditions may keep the offender from the rows.
  }
  for (size_t row = 0; row < files.size(); ++row) {
    if (!keeps[row]) files[row] = nullptr;
  }
}

}  // namespace

DataFiles ChooseFiles(duckdb::ClientContext& context, const Snapshot& table, const ColumnFilters& filters,
                      std::span<const std::shared_ptr<const duckdb::Expression>> conditions) {
  DataFiles chosen = table.Files(context, filters);
  std::vector<const DataFile*>& files = chosen.list;
  const auto clear_in_batches = [&](const std::function<void(std::span<const DataFile*>)>& clear) {
    constexpr size_t kBatch = 1024;
    ForEachFile(context, table, (files.size() + kBatch - 1) / kBatch, [&](size_t i) {
      clear(std::span(files).subspan(i * kBatch, std::min(kBatch, files.size() - (i * kBatch))));
    });
    std::erase(files, nullptr);
  };
  for (const auto& condition : conditions)
    clear_in_batches([&](auto batch) { TestPartitions(context, table, *condition, batch); });
  for (const auto& filter : filters) {
    clear_in_batches([&](auto batch) {
      for (auto& file : batch) {
        if (!file->MayPass(filter.first, *filter.second)) file = nullptr;
      }
    });
  }
  return chosen;
}

}  // namespace beacon::lake
