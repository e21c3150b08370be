#pragma once

#include <set>
#include <string>

#include "duckdb/main/extension/extension_loader.hpp"

namespace beacon {

// What another server is known to mean as this one does.
struct Dialect {
  // From its answer to beacon_dialect().
  static Dialect Parse(const std::string& answer);

  // It is built on the same release of DuckDB. To any other goes only SQL that all agree on.
  bool is_native = false;
  std::set<std::string, std::less<>> functions;
};

// What this server answers to others: beacon_dialect(), and beacon_has_types(column, 'name', 'type', ...), which is
// true or fails as it is bound.
void RegisterDialectFunctions(duckdb::ExtensionLoader& loader);

// `now` is empty if the column is gone.
std::string DriftMessage(const std::string& column, const std::string& pinned, const std::string& now);

}  // namespace beacon
