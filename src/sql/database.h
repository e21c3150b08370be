#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "storage/local_store.h"

namespace duckdb {
class DuckDB;
}

namespace beacon {

// The bytes in a size such as "512MB" or "2GiB".
uint64_t ParseByteSize(const std::string& text);

// An in-memory DuckDB instance with our functions, types and settings. Thread-safe.
class Database {
 public:
  Database(std::shared_ptr<const LocalStore> store, std::optional<unsigned> threads,
           std::optional<uint64_t> memory_limit, const std::optional<std::string>& data_folder);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  duckdb::DuckDB& instance() const { return *instance_; }
  const std::shared_ptr<const LocalStore>& store() const { return store_; }

 private:
  std::shared_ptr<const LocalStore> store_;
  std::unique_ptr<duckdb::DuckDB> instance_;
};

}  // namespace beacon
