#include "sql/array_functions.h"

namespace beacon {

void RegisterArrayFunctions(duckdb::ExtensionLoader& /*loader*/) {}

}  // namespace beacon
