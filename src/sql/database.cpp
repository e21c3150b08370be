#include "sql/database.h"

#include <unicode/locid.h>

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
#include "sql/after_bind.h"
#include "sql/array_functions.h"
#include "sql/catalog/stored_tables.h"
#include "sql/dialect/dialect.h"
#include "sql/exports/export_function.h"
#include "sql/model_time.h"
#include "sql/rows/row_functions.h"
#include "sql/secrets.h"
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

Database::Database(const EngineOptions& options) : roots_(RootsOf(options)) {
  const std::jthread preparation(PrepareLocaleTables);
  duckdb::DBConfig config;
  if (options.threads) config.options.maximum_threads = *options.threads;
  if (options.memory_limit) config.options.maximum_memory = *options.memory_limit;
  // DuckDB creates the folder when a query first spills, and removes it on closing.
  config.options.temporary_directory = JoinPath(TemporaryFolder(), "beacon-" + RandomName());
  config.file_system = MakeStoreFileSystem(roots_.local->Resolve(""), config.options.temporary_directory);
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
  RegisterArrayFunctions(loader, options.data_dir);
  RegisterRowFunctions(loader);
  RegisterExports(loader);
  RegisterSecrets(loader);
  RegisterStoredTables(loader);
  RegisterAfterBind(database.config);
  AttachCatalog(options);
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
