#include "lake/snapshot.h"

#include "duckdb/function/create_sort_key.hpp"
#include "scan/read_ahead.h"
#include "sql/arrays/bridge.h"
#include "sql/rows/row_table.h"

namespace beacon::lake {

void DeletedKeys::Encode(duckdb::DataChunk& columns, duckdb::Vector& keys) {
  const duckdb::OrderModifiers order(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST);
  duckdb::CreateSortKeyHelpers::CreateSortKey(
      columns, duckdb::vector<duckdb::OrderModifiers>(columns.ColumnCount(), order), keys);
  keys.Flatten(columns.size());
}

FileInfo NeedFile(const Store& store, const std::string& path) {
  std::optional<FileInfo> info = store.Probe(path, 64 << 10);
  if (!info || info->is_folder) throw Error("{}: the table needs this file, but it is gone", path);
  return std::move(*info);
}

void ParseFile(const Store& store, const FileInfo& file, const std::function<void(Buffer)>& parse) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 30;
  NamingTheFile(file.path, [&] { parse(ReadWhole(store, file, kMostBytes)); });
}

void ForEachFile(duckdb::ClientContext& context, const Snapshot& table, size_t count,
                 const std::function<void(size_t)>& work) {
  ContextRuntime runtime(context);
  (count > 1 ? ParallelOnFiles(table.store->IsRemote(table.root), runtime) : ForEachInTurn)(count, [&](size_t i) {
    runtime.CheckCancelled();
    work(i);
  });
}

}  // namespace beacon::lake
