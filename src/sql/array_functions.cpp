#include "sql/array_functions.h"

#include <cstdlib>
#include <format>

#include "common/text.h"
#include "duckdb/main/config.hpp"
#include "formats/format.h"
#include "sql/arrays/archive_functions.h"
#include "sql/arrays/arguments.h"
#include "sql/arrays/listing_functions.h"
#include "sql/arrays/plan_rules.h"
#include "sql/arrays/read_function.h"
#include "sql/arrays/scan_plan.h"
#include "sql/catalog/stored_tables.h"
#include "sql/readers.h"
#include "storage/store.h"
#include "storage/url.h"

namespace beacon {
namespace {

// FROM 'x.nc' is FROM read_netcdf('x.nc') AS x.
duckdb::unique_ptr<duckdb::TableRef> ReadByEnding(duckdb::ClientContext& /*context*/,
                                                  duckdb::ReplacementScanInput& input,
                                                  duckdb::optional_ptr<duckdb::ReplacementScanData> /*data*/) {
  const std::string given = duckdb::ReplacementScan::GetFullPath(input);
  const std::string path = SignedUrl(given).plain;
  const std::string reader = AsciiLower(path).ends_with(".txt") ? "" : ReaderOfPath(path);
  if (reader.empty()) return nullptr;
  auto call = CallOf(reader, {given});
  const std::string_view name = BaseName(path);
  if (!duckdb::FileSystem::HasGlob(path)) call->alias = name.substr(0, name.find('.'));
  return call;
}

std::string IndexFolder(const std::optional<std::string>& data_folder) {
  if (data_folder) return JoinPath(*data_folder, "index");
  // As the XDG specification asks, a relative path is ignored.
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "beacon"), std::pair("HOME", ".cache/beacon")}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && folder[0] == '/') return JoinPath(folder, below);
  }
  return "";
}

}  // namespace

void RegisterArrayFunctions(duckdb::ExtensionLoader& loader, const std::optional<std::string>& data_folder) {
  for (const Format& format : Formats()) {
    loader.RegisterFunction(ReadFunction(format));
    loader.RegisterFunction(SchemaFunction(format));
  }
  loader.RegisterFunction(ListGridsFunction());
  loader.RegisterFunction(FileIndexFunction());
  loader.RegisterFunction(CheckFilesFunction());
  loader.RegisterFunction(IcechunkHistoryFunction());
  RegisterArchiveFunctions(loader);
  auto& config = duckdb::DBConfig::GetConfig(loader.GetDatabaseInstance());
  RegisterPlanRules(config);
  // First, or DuckDB would take zarr.json for rows of JSON.
  config.replacement_scans.emplace(config.replacement_scans.begin(), ReadByEnding);
  config.AddExtensionOption(kIndexFolderSetting, "Where the index of files is kept; empty for none",
                            duckdb::LogicalType::VARCHAR, ToValidUtf8(IndexFolder(data_folder)));
  config.AddExtensionOption(kIndexSizeSetting, "The most that the index of files may take on disk",
                            duckdb::LogicalType::UBIGINT, duckdb::Value::UBIGINT(IndexSettings().max_bytes));
  config.AddExtensionOption(kPruningSetting, "Skip the files and chunks that a filter rules out",
                            duckdb::LogicalType::BOOLEAN, duckdb::Value::BOOLEAN(true));
  config.AddExtensionOption(kReductionsSetting, "Aggregate and join by array position where the query allows",
                            duckdb::LogicalType::BOOLEAN, duckdb::Value::BOOLEAN(true));
}

}  // namespace beacon
