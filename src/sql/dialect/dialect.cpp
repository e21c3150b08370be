#include "sql/dialect/dialect.h"

namespace beacon {

void RegisterDialect(duckdb::ExtensionLoader& loader) {
  RegisterArrowCast(loader);
  RegisterTimeFunctions(loader);
  RegisterTextFunctions(loader);
  RegisterPolygonFilter(loader);
  RegisterMacros(loader);
}

}  // namespace beacon
