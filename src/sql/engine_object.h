#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"

// GCC finds a member that the cache copies and never reads.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "duckdb/storage/object_cache.hpp"
#pragma GCC diagnostic pop

namespace beacon {

// Something of which each engine has one, which its statements and functions can find. `Self` has a kKey.
template <typename Self>
class EngineObject : public duckdb::ObjectCacheEntry {
 public:
  static void Put(duckdb::DatabaseInstance& database, duckdb::shared_ptr<Self> object) {
    database.GetObjectCache().Put(Self::kKey, std::move(object));
  }
  static Self& Of(duckdb::ClientContext& context) {
    return *context.db->GetObjectCache().template Get<Self>(Self::kKey);
  }

  static std::string ObjectType() { return Self::kKey; }
  std::string GetObjectType() override { return Self::kKey; }
  // Without a size, it is never evicted.
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }

 private:
  friend Self;
  EngineObject() = default;
};

}  // namespace beacon
