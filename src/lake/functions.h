#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace beacon::lake {

// read_delta and read_iceberg, their _schema twins, the lists of their versions, and INSERT into Delta.
void RegisterLakeFunctions(duckdb::ExtensionLoader& loader);

}  // namespace beacon::lake
