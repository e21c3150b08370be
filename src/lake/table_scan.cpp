#include "lake/table_scan.h"

#include <condition_variable>

#include "common/io_threads.h"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/storage/statistics/node_statistics.hpp"
#include "lake/file_choice.h"
#include "lake/file_scan.h"
#include "scan/share.h"
#include "sql/arrays/bridge.h"
#include "sql/arrays/scan_plan.h"
#include "sql/assigned_share.h"
#include "sql/rows/row_table.h"
#include "sql/statement_state.h"

namespace beacon::lake {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::unique_ptr;

constexpr size_t kMostGroups = 1 << 20;  // In a file. Batch numbers are made of both.
constexpr size_t kFilesAhead = 32;

struct Binding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<Binding>(*this); }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<const Snapshot> table;
  std::vector<std::shared_ptr<const duckdb::Expression>> partition_conditions;
  std::set<std::string, std::less<>> share;  // The only paths to read, if there are any.
};

struct ThreadState final : duckdb::LocalTableFunctionState {
  std::shared_ptr<const FileScan> scan;
  FileScan::Cursor cursor;  // After `scan`, which it uses to its end.
  size_t file = 0;
  size_t group = 0;
};

// Hands out row groups so that each thread's come in the order of the table.
struct ScanState final : duckdb::GlobalTableFunctionState {
  struct OpenFile {
    std::shared_ptr<const FileScan> scan;
    size_t next_group = 0;
  };

  duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }

  // Those of a bucket are asked for many at a time.
  void LookAhead(size_t first) const {
    if (first % kFilesAhead != 0 || !table->store->IsRemote(table->root)) return;
    ForEachOnIoThreads(std::min(kFilesAhead, paths.size() - first), [&](size_t i) {
      constexpr uint64_t kFooterBytes = 256 << 10;
      const FileInfo info = NeedFile(*table->store, paths[first + i]);
      const uint64_t size = std::min(info.size, kFooterBytes);
      table->store->Open(info)->Prefetch(std::array{ByteRange{info.size - size, size}});
    });
  }

  std::shared_ptr<const FileScan> Open(ClientContext& context, size_t number) const {
    LookAhead(number);
    const DataFile& file = *files.list[number];
    std::shared_ptr<const FileScan> scan;
    NamingTheFile(paths[number], [&] {
      scan = std::make_shared<FileScan>(context, *table, file, NeedFile(*table->store, paths[number]), wanted);
      if (scan->group_count() > kMostGroups) throw Error("it has more than {} row groups", kMostGroups);
    });
    return scan;
  }

  // False at the end.
  bool Advance(ClientContext& context, ThreadState& thread) {
    std::unique_lock lock(mutex);
    auto found = open.lower_bound(thread.file);
    for (; found == open.end(); found = open.lower_bound(thread.file)) {
      if (next_file == paths.size()) {
        if (opening == 0 || context.interrupted) return false;
        has_opened.wait_for(lock, std::chrono::milliseconds(10));
        continue;
      }
      const size_t number = next_file++;
      ++opening;
      lock.unlock();
      std::shared_ptr<const FileScan> scan = Open(context, number);
      lock.lock();
      --opening;
      if (scan->group_count() > 0) open[number] = {std::move(scan)};
      has_opened.notify_all();
    }
    const std::shared_ptr<const FileScan> last = std::exchange(thread.scan, found->second.scan);
    thread.file = found->first;
    thread.group = found->second.next_group++;
    if (found->second.next_group == thread.scan->group_count()) open.erase(found);
    lock.unlock();
    NamingTheFile(paths[thread.file], [&] { thread.scan->Start(context, thread.group, thread.cursor); });
    return true;
  }

  std::shared_ptr<const Snapshot> table;
  DataFiles files;
  std::vector<std::string> paths;
  Wanted wanted;
  duckdb::vector<duckdb::idx_t> shown;  // Of the wanted columns.

  std::mutex mutex;
  std::condition_variable has_opened;
  std::map<size_t, OpenFile> open;
  std::atomic<size_t> next_file = 0;
  size_t opening = 0;
};

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& context, duckdb::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<Binding>();
  auto state = duckdb::make_uniq<ScanState>();
  state->table = binding.table;
  const std::vector<Field>& fields = binding.table->fields;
  state->wanted = {{input.column_ids.begin(), input.column_ids.end()}, {}, input.filters.get()};
  ColumnFilters filters;
  const bool prunes = IsSettingOn(context, kPruningSetting);
  for (const duckdb::column_t column : input.column_ids) {
    const size_t place = state->wanted.types.size();
    state->wanted.types.push_back(column == kPathColumn ? LogicalType::VARCHAR : LogicalType::BOOLEAN);
    if (!input.CanRemoveFilterColumns()) state->shown.push_back(place);
    if (column >= fields.size()) continue;
    state->wanted.types.back() = fields[column].type;
    if (prunes && input.filters && input.filters->filters.contains(place))
      filters.emplace_back(column, input.filters->filters.at(place).get());
  }
  if (input.CanRemoveFilterColumns()) state->shown = input.projection_ids;
  WithDuckDbErrors([&] {
    state->files = ChooseFiles(context, *binding.table, filters, binding.partition_conditions);
    if (!binding.share.empty())
      std::erase_if(state->files.list, [&](const DataFile* file) { return !binding.share.contains(file->Path()); });
    state->paths.reserve(state->files.list.size());
    for (const DataFile* file : state->files.list) state->paths.push_back(file->Path());
  });
  return state;
}

void Read(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& state = input.global_state->Cast<ScanState>();
  auto& thread = input.local_state->Cast<ThreadState>();
  const duckdb::DataChunk& rows = thread.cursor.rows;
  WithDuckDbErrors([&] {
    while (output.size() == 0) {
      if (context.interrupted) throw duckdb::InterruptException();
      bool has_more = thread.scan != nullptr;
      if (has_more)
        NamingTheFile(state.paths[thread.file], [&] { has_more = thread.scan->Read(context, thread.cursor); });
      if (!has_more && !state.Advance(context, thread)) return;
      if (has_more && rows.size() > 0) output.ReferenceColumns(thread.cursor.rows, state.shown);
    }
  });
}

// They stay in the plan too.
void NotePartitionConditions(ClientContext& context, duckdb::LogicalGet& get, duckdb::FunctionData* data,
                             duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  auto& binding = data->Cast<Binding>();
  const std::vector<size_t>& partitions = binding.table->partition_columns;
  for (const auto& filter : filters) {
    if (partitions.empty() || filter->IsVolatile() || filter->HasParameter() || !IsSettingOn(context, kPruningSetting))
      continue;
    unique_ptr<duckdb::Expression> condition = filter->Copy();
    bool is_on_partitions = true;
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        condition, [&](auto& column, auto& place) {
          const auto found =
              std::ranges::find(partitions, get.GetColumnIds()[column.binding.column_index].GetPrimaryIndex());
          is_on_partitions &= found != partitions.end();
          place = duckdb::make_uniq<duckdb::BoundReferenceExpression>(column.return_type, found - partitions.begin());
        });
    if (is_on_partitions) binding.partition_conditions.emplace_back(condition.release());
  }
}

}  // namespace

const Snapshot* SnapshotOf(const duckdb::LogicalGet& scan) {
  return scan.function.function == Read ? scan.bind_data->Cast<Binding>().table.get() : nullptr;
}

std::vector<std::string> SharesOf(ClientContext& context, const duckdb::LogicalGet& scan, uint64_t count) {
  const auto& binding = scan.bind_data->Cast<Binding>();
  ColumnFilters filters;
  for (const auto& [column, filter] : scan.table_filters.filters) {
    if (column < binding.table->fields.size()) filters.emplace_back(column, filter.get());
  }
  const DataFiles files = ChooseFiles(context, *binding.table, filters, binding.partition_conditions);
  std::vector<double> weights(files.list.size());
  std::ranges::transform(files.list, weights.begin(),
                         [](const DataFile* file) { return static_cast<double>(std::max<int64_t>(file->Size(), 1)); });
  const std::vector<size_t> numbers = Deal(weights, count);
  std::vector<std::string> records(numbers.empty() ? 0 : numbers.back() + 1);
  for (size_t i = 0; i < numbers.size(); ++i) PutText(files.list[i]->Path(), records[numbers[i]]);
  return records;
}

duckdb::TableFunction TableScanFunction() {
  duckdb::TableFunction function({}, Read, nullptr, Start);
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadState>();
  };
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.pushdown_complex_filter = NotePartitionConditions;
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    const auto& thread = input.local_state->Cast<ThreadState>();
    return duckdb::OperatorPartitionData((thread.file * kMostGroups) + thread.group);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<Binding>().table->estimated_rows);
  };
  function.table_scan_progress = [](ClientContext&, const duckdb::FunctionData*,
                                    const duckdb::GlobalTableFunctionState* data) {
    const auto& state = data->Cast<ScanState>();
    return 100.0 * static_cast<double>(state.next_file) / static_cast<double>(state.paths.size() + 1);
  };
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<duckdb::FunctionData>) {
    return duckdb::virtual_column_map_t{{duckdb::COLUMN_IDENTIFIER_EMPTY, {"", LogicalType::BOOLEAN}},
                                        {kPathColumn, {"_file", LogicalType::VARCHAR}}};
  };
  function.dynamic_to_string = [](duckdb::TableFunctionDynamicToStringInput& input) {
    const auto& state = input.global_state->Cast<ScanState>();
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Files"] = std::format("{} of {}", state.paths.size(), state.table->file_count);
    return lines;
  };
  // DuckDB then neither copies the scan, which would open the table again, nor takes two for the same.
  function.serialize = [](duckdb::Serializer&, duckdb::optional_ptr<duckdb::FunctionData>,
                          const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("a scan of a table cannot be serialised");
  };
  function.deserialize = [](duckdb::Deserializer&, duckdb::TableFunction&) -> unique_ptr<duckdb::FunctionData> {
    throw duckdb::NotImplementedException("a scan of a table cannot be deserialised");
  };
  return function;
}

unique_ptr<duckdb::FunctionData> BindTableScan(ClientContext& context, std::shared_ptr<const Snapshot> table,
                                               duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  std::vector<std::string> own_names;
  for (const Field& field : table->fields) {
    own_names.push_back(field.name);
    types.push_back(field.type);
  }
  for (std::string& name : StatementState::Of(context).EngineNames(own_names)) names.push_back(std::move(name));
  auto binding = duckdb::make_uniq<Binding>();
  binding->table = std::move(table);
  if (const std::string* share = AssignedShare::Of(context)) {
    for (RecordReader reader(*share); !reader.is_at_end();) binding->share.emplace(reader.GetText());
  }
  return binding;
}

}  // namespace beacon::lake
