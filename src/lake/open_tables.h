#pragma once

#include "lake/snapshot.h"

namespace beacon::lake {

enum class TableFormat : uint8_t { kDelta, kIceberg };

// A statement that names a table twice sees one version of it. `when` is NULL for the latest.
std::shared_ptr<const Snapshot> OpenTable(duckdb::ClientContext& context, TableFormat format,
                                          const std::string& location, const duckdb::Value& when);

}  // namespace beacon::lake
