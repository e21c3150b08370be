#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "auth/access_control.h"
#include "storage/catalog_folder.h"
#include "storage/guarded_store.h"
#include "storage/roots.h"

namespace duckdb {
class DuckDB;
class ExtensionLoader;
}  // namespace duckdb

namespace beacon {

// For an engine whose sessions are other people's.
struct ServingOptions {
  bool is_public = false;                 // Everybody may read what is not denied.
  std::vector<std::string> link_folders;  // Where else a link in the root may lead.
  std::vector<std::string> hidden;        // Files and folders that nobody reads, should they lie in the root.
};

struct [[gnu::visibility("default")]] EngineOptions {
  static constexpr unsigned kMostThreads = 1024;

  // The bytes in a size such as "512MB" or "2GiB".
  static uint64_t ParseSize(const std::string& text);

  // The bucket that BEACON_S3_DATASETS and BEACON_S3_BUCKET name, if they do.
  static std::optional<std::string> RootInBucket();

  std::string root = ".";                // Where relative paths start: a folder or a URL.
  std::optional<unsigned> threads;       // By default, every core.
  std::optional<uint64_t> memory_limit;  // In bytes. By default, 80% of the machine's memory.
  // For the catalog and the index of files. Without it, tables are in memory and the index is in the user's cache
  // folder.
  std::optional<std::string> data_dir;
  bool only_reads_catalog = false;  // Several such processes can share a catalog.
  std::optional<ServingOptions> serving;
};

// A DuckDB instance with our functions, types, settings and catalog. Thread-safe.
class Database {
 public:
  static constexpr const char* kCatalog = "beacon";
  static constexpr const char* kSchema = "public";

  // `extend` adds what the folders above this one have.
  Database(const EngineOptions& options, void (*extend)(duckdb::ExtensionLoader&));
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  duckdb::DuckDB& instance() const { return *instance_; }
  const Roots& roots() const { return roots_; }
  AccessControl& access() const { return *access_; }
  const Confinement& confinement() const { return confinement_; }

 private:
  void AttachCatalog(const EngineOptions& options);
  void Confine(const EngineOptions& options, const ServingOptions& serving, const std::string& spill_folder);
  bool IsOwnFile(const std::string& path) const;

  Roots roots_;
  std::optional<CatalogFolder> catalog_folder_;
  std::unique_ptr<AccessControl> access_;
  Confinement confinement_;
  std::vector<std::string> own_folders_;  // If there are any, DuckDB itself uses no others.
  std::unique_ptr<duckdb::DuckDB> instance_;
};

}  // namespace beacon
