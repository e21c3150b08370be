#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace beacon {

// Remote tables, ATTACH of a server, and what sends their parts of a query there.
void RegisterFederation(duckdb::ExtensionLoader& loader);

}  // namespace beacon
