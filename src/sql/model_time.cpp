#include "sql/model_time.h"

#include "sql/model_time/casts.h"
#include "sql/model_time/functions.h"

namespace beacon {

duckdb::LogicalType ModelTimeType() {
  duckdb::LogicalType type = duckdb::LogicalType::BLOB;
  type.SetAlias("MODEL_TIMESTAMP");
  return type;
}

void RegisterModelTime(duckdb::ExtensionLoader& loader) {
  loader.RegisterType(ModelTimeType().GetAlias(), ModelTimeType());
  RegisterModelTimeCasts(loader);
  RegisterModelTimeFunctions(loader);
}

}  // namespace beacon
