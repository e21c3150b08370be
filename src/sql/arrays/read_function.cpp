#include "sql/arrays/read_function.h"

#include <atomic>
#include <cmath>
#include <format>

#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/execution/partition_info.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/storage/statistics/node_statistics.hpp"
#include "sql/arrays/arguments.h"
#include "sql/arrays/scan_state.h"
#include "sql/spatial/conditions.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::unique_ptr;

struct RowScanState final : ScanState {
  using ScanState::ScanState;

  // Empty for the placeholder that DuckDB asks for when it needs only the number of rows.
  std::vector<std::optional<size_t>> output_slots;
  unique_ptr<duckdb::Expression> top_key;
};

struct RowScanThread final : ScanThread {
  using ScanThread::ScanThread;

  std::unique_ptr<ConditionTerm> top_filter;
};

unique_ptr<ScanBinding> NewBinding(ClientContext& context, BoundCollection bound) {
  auto binding = duckdb::make_uniq<ScanBinding>();
  binding->key = std::move(bound.key);
  binding->collection = std::move(bound.collection);
  for (const Column& column : binding->collection->columns()) binding->names.push_back(column.name);
  binding->names = StatementState::Of(context).EngineNames(binding->names);
  return binding;
}

unique_ptr<FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                              duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) {
  auto binding = NewBinding(context, WithDuckDbErrors([&] { return BindCollection(context, input); }));
  const std::vector<Column>& columns = binding->collection->columns();
  for (size_t i = 0; i < columns.size() && !columns[i].is_hidden; ++i) {
    types.push_back(ToLogicalType(columns[i].type));
    names.push_back(binding->names[i]);
  }
  return binding;
}

duckdb::virtual_column_map_t HiddenColumns(ClientContext& /*context*/, duckdb::optional_ptr<FunctionData> data) {
  const auto& binding = data->Cast<ScanBinding>();
  const std::vector<Column>& columns = binding.collection->columns();
  duckdb::virtual_column_map_t hidden;
  hidden.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_hidden) continue;
    hidden.emplace(HiddenColumnId(i), duckdb::TableColumn(binding.names[i], ToLogicalType(columns[i].type)));
  }
  return hidden;
}

void PushDownFilters(ClientContext& context, duckdb::LogicalGet& get, FunctionData* binding,
                     duckdb::vector<unique_ptr<duckdb::Expression>>& conditions) {
  // A point that a view has made shows its coordinates only here.
  for (const auto& condition : conditions) {
    auto implied = IsSettingOn(context, kPruningSetting) ? ImpliedConditions(context, *condition)
                                                         : duckdb::vector<ExpressionPointer>();
    binding->Cast<ScanBinding>().Absorb(get, implied);
  }
  binding->Cast<ScanBinding>().Absorb(get, conditions);
}

unique_ptr<duckdb::NodeStatistics> Cardinality(ClientContext& /*context*/, const FunctionData* data) {
  constexpr double kFilterSelectivity = 0.2;  // DuckDB's own guess.
  constexpr double kMostRows = 1e17;
  const auto& binding = data->Cast<ScanBinding>();
  const double rows = binding.collection->rows() * (binding.filters.empty() ? 1 : kFilterSelectivity);
  return duckdb::make_uniq<duckdb::NodeStatistics>(static_cast<duckdb::idx_t>(std::ceil(std::min(rows, kMostRows))));
}

unique_ptr<duckdb::GlobalTableFunctionState> StartScan(ClientContext& context, duckdb::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  ScanPlan plan(context, binding);
  std::vector<std::optional<size_t>> output_slots;
  for (const duckdb::column_t id : input.column_ids) {
    auto& slot = output_slots.emplace_back();
    if (id != duckdb::COLUMN_IDENTIFIER_EMPTY) slot = plan.SlotOf(ColumnOfId(id));
  }
  if (input.filters) plan.AddTableFilters(input.column_indexes, *input.filters);
  auto top_key = binding.top ? plan.OverSlots(*binding.top->key) : nullptr;
  auto state = WithDuckDbErrors([&] { return duckdb::make_uniq<RowScanState>(context, binding, std::move(plan)); });
  state->output_slots = std::move(output_slots);
  state->top_key = std::move(top_key);
  return state;
}

unique_ptr<duckdb::LocalTableFunctionState> StartThread(duckdb::ExecutionContext& context,
                                                        duckdb::TableFunctionInitInput& input,
                                                        duckdb::GlobalTableFunctionState* state) {
  auto& scan = state->Cast<RowScanState>();
  auto thread = duckdb::make_uniq<RowScanThread>(context.client, scan, &context.thread, input.op);
  if (const auto& top = input.bind_data->Cast<ScanBinding>().top)
    thread->top_filter = MakeTopFilter(thread->reader.terms(), *top, *scan.top_key);
  return thread;
}

// The rows to emit of the next batch that has any. Null at the end.
const uint8_t* NextRows(RowScanThread& thread) {
  BatchReader& reader = thread.reader;
  do {
    while (reader.NextBatch()) {
      const uint8_t* rows = thread.top_filter ? thread.top_filter->Filter(reader.passed()) : reader.passed();
      if (AnyRow(rows, reader.rows().size())) return rows;
    }
  } while (reader.NextTile());
  return nullptr;
}

void ReadBatch(const RowScanState& state, RowScanThread& thread, duckdb::DataChunk& output) {
  const uint8_t* wanted = NextRows(thread);
  if (wanted == nullptr) return;
  TileColumns& rows = thread.reader.rows();
  const size_t count = CountRows(wanted, rows.size());
  duckdb::SelectionVector passed;
  if (count != rows.size()) {
    passed.Initialize(rows.size());
    ListRows(wanted, rows.size(), passed.data());
  }
  for (size_t i = 0; i < state.output_slots.size(); ++i) {
    if (const std::optional<size_t>& slot = state.output_slots[i]) {
      output.data[i].Slice(rows.Column(*slot), passed, count);
    } else {
      output.data[i].SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
      duckdb::ConstantVector::SetNull(output.data[i], true);
    }
  }
  output.SetCardinality(count);
}

void Read(ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& thread = input.local_state->Cast<RowScanThread>();
  WithDuckDbErrors([&] { ReadBatch(input.global_state->Cast<RowScanState>(), thread, output); });
  thread.UpdateProfile(output.size() == 0);
}

duckdb::OperatorPartitionData TileNumber(ClientContext& /*context*/, duckdb::TableFunctionGetPartitionInput& input) {
  return duckdb::OperatorPartitionData(input.local_state->Cast<ScanThread>().reader.rows().tile().number);
}

duckdb::InsertionOrderPreservingMap<std::string> Describe(duckdb::TableFunctionToStringInput& input) {
  return input.bind_data->Cast<ScanBinding>().Describe(input.table_function.name);
}

// DuckDB copies a plan by serialising it, and stores the rows of subplans that serialise alike. A number that is new
// each time keeps two scans apart, whatever their filters.
void Serialize(duckdb::Serializer& serializer, duckdb::optional_ptr<FunctionData> data,
               const duckdb::TableFunction& /*function*/) {
  const auto& binding = data->Cast<ScanBinding>();
  serializer.WriteProperty(100, "key", binding.key);
  serializer.WriteList(101, "filters", binding.filters.size(), [&](duckdb::Serializer::List& list, duckdb::idx_t i) {
    list.WriteObject([&](duckdb::Serializer& object) {
      object.WriteProperty(100, "condition", binding.filters[i].condition);
      object.WriteProperty(101, "is_hint", binding.filters[i].is_hint);
    });
  });
  static std::atomic<uint64_t> next_number = 0;
  serializer.WriteProperty<uint64_t>(102, "number", next_number++);
}

unique_ptr<FunctionData> Deserialize(duckdb::Deserializer& deserializer, duckdb::TableFunction& /*function*/) {
  auto& context = deserializer.Get<ClientContext&>();
  const auto key = deserializer.ReadProperty<std::string>(100, "key");
  const auto& collections = StatementState::Of(context).collections;
  if (!collections.contains(key)) throw duckdb::SerializationException("a scan cannot outlive its statement");
  auto binding = NewBinding(context, {key, collections.at(key)});
  deserializer.ReadList(101, "filters", [&](duckdb::Deserializer::List& list, duckdb::idx_t /*index*/) {
    list.ReadObject([&](duckdb::Deserializer& object) {
      ScanFilter& filter = binding->filters.emplace_back();
      filter.condition = object.ReadProperty<unique_ptr<duckdb::Expression>>(100, "condition");
      filter.is_hint = object.ReadProperty<bool>(101, "is_hint");
    });
  });
  deserializer.ReadProperty<uint64_t>(102, "number");
  return binding;
}

}  // namespace

duckdb::TableFunctionSet ReadFunction(const Format& format) {
  duckdb::TableFunction function(std::format("read_{}", format.name), {}, Read, Bind, StartScan, StartThread);
  function.projection_pushdown = true;
  function.filter_pushdown = true;  // For the filters that joins and top-N make while the query runs.
  function.pushdown_complex_filter = PushDownFilters;
  function.get_virtual_columns = HiddenColumns;
  function.cardinality = Cardinality;
  function.get_partition_data = TileNumber;
  function.table_scan_progress = ScanProgress;
  function.to_string = Describe;
  function.serialize = Serialize;
  function.deserialize = Deserialize;
  return WithReaderArguments(std::move(function), format);
}

}  // namespace beacon
