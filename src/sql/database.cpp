#include "sql/database.h"

#include <unicode/locid.h>
#include <filesystem>

#include <format>
#include <thread>

#include "common/error.h"
#include "common/io_threads.h"
#include "common/local_file.h"
#include "common/text.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/main/secret/secret_manager.hpp"
#include "sql/access/access_statements.h"
#include "sql/access/bind_guard.h"
#include "sql/after_bind.h"
#include "sql/array_functions.h"
#include "sql/catalog/stored_tables.h"
#include "sql/counting_allocator.h"
#include "sql/dialect/dialect.h"
#include "sql/exports/export_function.h"
#include "sql/folded_aggregates.h"
#include "sql/frames.h"
#include "sql/input_rows.h"
#include "sql/model_time.h"
#include "sql/persistent_secrets.h"
#include "sql/rows/row_functions.h"
#include "sql/science/science.h"
#include "sql/secrets.h"
#include "sql/split_aggregate.h"
#include "sql/store_file_system.h"
#include "storage/local_store.h"
#include "storage/url.h"

namespace beacon {
namespace {

// ICU builds these tables on first use, which is a sixth of DuckDB's start-up. Another core can have them ready.
void PrepareLocaleTables() {
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale("en", "US").minimizeSubtags(status);
}

Roots RootsOf(const EngineOptions& options) {
  const bool is_url = IsUrl(options.root);
  return {.local = std::make_shared<LocalStore>(is_url ? "." : options.root),
          .url = is_url ? options.root : "",
          .cache_bytes = std::clamp<uint64_t>(options.memory_limit.value_or(UINT64_MAX) / 4, 16 << 20, 256 << 20)};
}

}  // namespace

uint64_t EngineOptions::ParseSize(const std::string& text) {
  duckdb::idx_t bytes = 0;
  if (!duckdb::StringUtil::TryParseFormattedBytes(text, bytes).empty() || bytes == 0) {
    throw Error("'{}' is not a size such as 512MB or 2GiB", text);
  }
  return bytes;
}

std::optional<std::string> EngineOptions::RootInBucket() {
  const char* is_in_bucket = std::getenv("BEACON_S3_DATASETS");
  if (is_in_bucket == nullptr || (AsciiLower(is_in_bucket) != "true" && std::string_view(is_in_bucket) != "1"))
    return std::nullopt;
  const char* bucket = std::getenv("BEACON_S3_BUCKET");
  if (bucket == nullptr || bucket[0] == 0) throw Error("BEACON_S3_DATASETS needs BEACON_S3_BUCKET");
  return std::format("s3://{}", bucket);
}

Database::Database(const EngineOptions& options, void (*extend)(duckdb::ExtensionLoader&)) : roots_(RootsOf(options)) {
  const std::jthread preparation(PrepareLocaleTables);
  duckdb::DBConfig config;
  if (options.serving) config.allocator = MakeCountingAllocator();
  if (options.threads) config.options.maximum_threads = *options.threads;
  if (options.memory_limit) config.options.maximum_memory = *options.memory_limit;
  // DuckDB creates the folder when a query first spills, and removes it on closing.
  config.options.temporary_directory = JoinPath(TemporaryFolder(), "beacon-" + RandomName());
  config.file_system = MakeStoreFileSystem(roots_.local->Resolve(""), config.options.temporary_directory,
                                           [this](const std::string& path) { return IsOwnFile(path); });
  for (const char* setting :
       {"autoload_known_extensions", "autoinstall_known_extensions", "enable_external_file_cache"}) {
    config.SetOptionByName(setting, duckdb::Value::BOOLEAN(false));
  }
  // Keeps DuckDB out of ~/.duckdb.
  config.SetOptionByName("extension_directory", JoinPath(config.options.temporary_directory, "extensions"));
  // A failed assertion in one query must not end the others.
  config.SetOptionByName("disable_database_invalidation", duckdb::Value::BOOLEAN(true));
  instance_ = std::make_unique<duckdb::DuckDB>(nullptr, &config);

  duckdb::DatabaseInstance& database = *instance_->instance;
  database.GetSecretManager().SetEnablePersistentSecrets(false);
  database.config.SetOption("TimeZone", duckdb::Value("UTC"));
  database.config.SetOption("Calendar", duckdb::Value("gregorian"));
  duckdb::ExtensionLoader loader(database, "beacon");
  RegisterDialect(loader);
  RegisterModelTime(loader);
  RegisterScienceScalars(loader);
  RegisterScienceAggregates(loader);
  RegisterCollocate(loader);
  RegisterSpread(loader);
  RegisterArrayFunctions(loader, options.data_dir);
  RegisterRowFunctions(loader);
  RegisterExports(loader);
  RegisterSecrets(loader);
  RegisterStoredTables(loader);
  RegisterAfterBind(database.config);
  RegisterAccessFunctions(loader);
  RegisterInputRows(loader);
  RegisterFrames(loader);
  extend(loader);
  RegisterFoldedAggregates(database.config);
  AttachCatalog(options);
  RegisterPersistentSecrets(loader, catalog_folder_ ? catalog_folder_->PathOf("secrets.json") : "");
  access_ = std::make_unique<AccessControl>(catalog_folder_ ? catalog_folder_->PathOf("access.json") : "",
                                            options.serving && options.serving->is_public);
  if (!options.serving) return;
  Confine(options, *options.serving, database.config.options.temporary_directory);
  LockForServing(loader);
  constexpr uint64_t kForResults = 256 << 20;
  LimitLargeAllocations(database.config.options.maximum_memory + kForResults);
}

void Database::Confine(const EngineOptions& options, const ServingOptions& serving, const std::string& spill_folder) {
  const auto real = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path)).string();
  };
  confinement_.root = roots_.url.empty() ? real(roots_.local->Resolve(".")) : "";
  confinement_.root_url = SignedUrl(roots_.url).plain;
  for (const std::string& folder : serving.link_folders) confinement_.link_folders.push_back(real(folder));
  std::vector<std::string> hidden = serving.hidden;
  hidden.push_back(spill_folder);
  own_folders_ = {spill_folder};
  if (options.data_dir) {
    for (const char* name : {"catalog", "index"}) hidden.push_back(JoinPath(*options.data_dir, name));
    own_folders_.push_back(std::filesystem::absolute(*options.data_dir) / "catalog");
    own_folders_.push_back(real(own_folders_.back()));
  }
  for (const std::string& path : hidden) confinement_.hidden.push_back(real(path));
}

bool Database::IsOwnFile(const std::string& path) const {
  return own_folders_.empty() || std::ranges::any_of(own_folders_, [&](const std::string& folder) {
           return IsWithin(path, folder) && path.find("/..", folder.size()) == std::string::npos;
         });
}

void Database::AttachCatalog(const EngineOptions& options) {
  duckdb::Connection connection(*instance_);
  const auto run = [&](const std::string& sql) {
    if (const auto result = connection.Query(sql); result->HasError())
      throw Error("cannot open the catalog: {}", result->GetErrorObject().RawMessage());
  };
  // The storage version is pinned, so that a newer DuckDB does not change the stored format unasked.
  const auto create = [&](const std::string& path) {
    run(std::format("ATTACH {} AS {} (STORAGE_VERSION 'v1.5.0')", Quoted(path, '\''), kCatalog));
    run(std::format("CREATE SCHEMA {}.{}", kCatalog, kSchema));
  };
  std::optional<std::string> stored;
  if (options.data_dir) {
    stored = catalog_folder_.emplace(*options.data_dir, options.only_reads_catalog)
                 .FindOrCreate([&](const std::string& path) {
                   create(path);
                   run(std::format("CHECKPOINT {}", kCatalog));
                   run(std::format("DETACH {}", kCatalog));
                 });
  }
  if (stored) {
    run(std::format("ATTACH {} AS {} (READ_ONLY {})", Quoted(*stored, '\''), kCatalog, options.only_reads_catalog));
  } else {
    create(":memory:");
  }
  // A table that went to DuckDB's own catalog would be gone at the end.
  duckdb::ClientContext& context = *connection.context;
  context.RunFunctionInTransaction(
      [&] { duckdb::DatabaseManager::Get(context).SetDefaultDatabase(context, kCatalog); });
  run("DETACH memory");
}

Database::~Database() { LetIoThreadsSettle(); }

}  // namespace beacon
