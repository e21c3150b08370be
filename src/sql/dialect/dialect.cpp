#include "sql/dialect/dialect.h"

namespace beacon {

void RegisterDialect(duckdb::ExtensionLoader& loader) {
  RegisterArrowCast(loader);
  RegisterTimeFunctions(loader);
  RegisterTextFunctions(loader);
  RegisterMacros(loader);
}

}  // namespace beacon
