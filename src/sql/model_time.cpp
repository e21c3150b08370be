#include "sql/model_time.h"

namespace beacon {

duckdb::LogicalType ModelTimeType() {
  duckdb::LogicalType type = duckdb::LogicalType::BLOB;
  type.SetAlias("MODEL_TIMESTAMP");
  return type;
}

void RegisterModelTime(duckdb::ExtensionLoader& loader) { loader.RegisterType("MODEL_TIMESTAMP", ModelTimeType()); }

}  // namespace beacon
