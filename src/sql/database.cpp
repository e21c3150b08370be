#include "sql/database.h"

#include <unicode/locid.h>

#include <cstdlib>
#include <format>
#include <random>
#include <thread>

#include "common/error.h"
#include "duckdb/main/database.hpp"
#include "duckdb/main/secret/secret_manager.hpp"
#include "sql/after_bind.h"
#include "sql/array_functions.h"
#include "sql/dialect/dialect.h"
#include "sql/model_time.h"
#include "sql/rooted_file_system.h"

namespace beacon {
namespace {

// A name that nobody can guess. DuckDB creates the folder when a query first spills, and removes it on closing.
std::string NewSpillFolder() {
  const char* temporary = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables.
  std::random_device random;
  return JoinPath(temporary != nullptr && temporary[0] == '/' ? temporary : "/tmp",
                  std::format("beacon-{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random()));
}

// ICU builds these tables on first use, which is a sixth of DuckDB's start-up. Another core can have them ready.
void PrepareLocaleTables() {
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale("en", "US").minimizeSubtags(status);
}

}  // namespace

uint64_t ParseByteSize(const std::string& text) {
  duckdb::idx_t bytes = 0;
  if (!duckdb::StringUtil::TryParseFormattedBytes(text, bytes).empty() || bytes == 0) {
    throw Error("'{}' is not a size such as 512MB or 2GiB", text);
  }
  return bytes;
}

Database::Database(std::shared_ptr<const LocalStore> store, std::optional<unsigned> threads,
                   std::optional<uint64_t> memory_limit, const std::optional<std::string>& data_folder)
    : store_(std::move(store)) {
  const std::jthread preparation(PrepareLocaleTables);
  duckdb::DBConfig config;
  if (threads) config.options.maximum_threads = *threads;
  if (memory_limit) config.options.maximum_memory = *memory_limit;
  config.options.temporary_directory = NewSpillFolder();
  config.file_system = duckdb::make_uniq<RootedFileSystem>(store_, config.options.temporary_directory);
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
  RegisterArrayFunctions(loader, data_folder);
  RegisterAfterBind(database.config);
}

Database::~Database() = default;

}  // namespace beacon
