#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "storage/catalog_folder.h"
#include "storage/roots.h"

namespace duckdb {
class DuckDB;
}

namespace beacon {

struct EngineOptions {
  static constexpr unsigned kMostThreads = 1024;

  // The bytes in a size such as "512MB" or "2GiB".
  static uint64_t ParseSize(const std::string& text);

  std::string root = ".";                // Where relative paths start: a folder or a URL.
  std::optional<unsigned> threads;       // By default, every core.
  std::optional<uint64_t> memory_limit;  // In bytes. By default, 80% of the machine's memory.
  // For the catalog and the index of files. Without it, tables are in memory and the index is in the user's cache
  // folder.
  std::optional<std::string> data_dir;
  bool only_reads_catalog = false;  // Several such processes can share a catalog.
};

// A DuckDB instance with our functions, types, settings and catalog. Thread-safe.
class Database {
 public:
  static constexpr const char* kCatalog = "beacon";
  static constexpr const char* kSchema = "public";

  explicit Database(const EngineOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  duckdb::DuckDB& instance() const { return *instance_; }
  const Roots& roots() const { return roots_; }

 private:
  void AttachCatalog(const EngineOptions& options);

  Roots roots_;
  std::optional<CatalogFolder> catalog_folder_;
  std::unique_ptr<duckdb::DuckDB> instance_;
};

}  // namespace beacon
