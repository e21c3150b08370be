#include "splits/scans.h"

#include "common/checked.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "lake/table_scan.h"
#include "scan/read_ahead.h"
#include "sql/arrays/scan_state.h"
#include "sql/rows/row_reader.h"
#include "sql/store_file_system.h"

namespace beacon {
namespace {

using duckdb::Value;

std::vector<std::string> SharesOfArrays(duckdb::ClientContext& context, duckdb::LogicalGet& get, ShareOptions options) {
  const ScanBinding& binding = *ScanBindingOf(get);
  ScanPlan plan(context, binding);
  for (const duckdb::ColumnIndex& column : get.GetColumnIds()) {
    if (!column.IsEmptyColumn()) plan.SlotOf(ColumnOfId(column.GetPrimaryIndex()));
  }
  ScanState state(context, binding, std::move(plan));
  const Collection& collection = *binding.collection;
  std::vector<Workload> workloads(collection.files().size());
  const size_t batch = 1 + (workloads.size() / 256);
  ForEachParallel(state.runtime, CeilDivide(workloads.size(), batch), [&](size_t number) {
    BatchReader reader(context, state.plan, state.scan, state.runtime);
    for (size_t i = number * batch; i < std::min((number + 1) * batch, workloads.size()); ++i) {
      try {
        if (const std::shared_ptr<const FileScan> file = reader.OpenFile(i))
          workloads[i] = Workload::Of(*file, options);
      } catch (const Error& error) {
        if (!collection.source().skips_unreadable) throw;
        state.runtime.Notify(std::format("skipped {}", error.what()));
      }
    }
  });
  const std::vector<Share> shares = CutShares(collection, workloads, options);
  std::vector<std::string> records(shares.size());
  std::ranges::transform(shares, records.begin(), &Share::Encode);
  return records;
}

std::vector<std::string> SharesOfRows(duckdb::ClientContext& context, duckdb::LogicalGet& get, ShareOptions options) {
  const RowTable& table = *RowReader::TableOf(get.bind_data.get());
  table.CheckUseOf(context, get.GetColumnIds());
  std::vector<FileInfo> files;
  std::vector<double> weights;
  for (const duckdb::OpenFileInfo& file : get.bind_data->Cast<duckdb::MultiFileBindData>().file_list->Files()) {
    files.push_back(PinnedFile::Of(table.InspectionOf(file.path)->file)->info);
    weights.push_back(static_cast<double>(files.back().size + 1));
  }
  const std::vector<size_t> numbers = Deal(weights, options.count);
  std::vector<std::string> records(numbers.empty() ? 0 : numbers.back() + 1, table.EncodeColumns());
  for (size_t i = 0; i < files.size(); ++i) PutFile(files[i], records[numbers[i]]);
  return records;
}

}  // namespace

bool CanShareOut(duckdb::LogicalGet& scan) {
  return !scan.ordinality_idx.IsValid() && (ScanBindingOf(scan) != nullptr || lake::SnapshotOf(scan) != nullptr ||
                                            RowReader::TableOf(scan.bind_data.get()) != nullptr);
}

void PinArguments(duckdb::LogicalGet& scan) {
  if (const lake::Snapshot* table = lake::SnapshotOf(scan)) {
    scan.parameters = table->pinned_arguments;
    scan.named_parameters.clear();
  }
  if (RowReader::TableOf(scan.bind_data.get()) == nullptr) return;
  const duckdb::MultiFileOptions& options = scan.bind_data->Cast<duckdb::MultiFileBindData>().file_options;
  scan.named_parameters["hive_partitioning"] = Value::BOOLEAN(options.hive_partitioning);
  if (!options.hive_partitioning) return;
  scan.named_parameters["hive_types_autocast"] = Value::BOOLEAN(false);
  duckdb::child_list_t<Value> types;
  for (const auto& [name, type] : options.hive_types_schema) types.emplace_back(name, type.ToString());
  if (!types.empty()) scan.named_parameters["hive_types"] = Value::STRUCT(std::move(types));
}

std::vector<std::string> SharesOf(duckdb::ClientContext& context, duckdb::LogicalGet& scan, ShareOptions options) {
  if (lake::SnapshotOf(scan) != nullptr) return lake::SharesOf(context, scan, options.count);
  return (ScanBindingOf(scan) != nullptr ? SharesOfArrays : SharesOfRows)(context, scan, options);
}

}  // namespace beacon
