#pragma once

#include "lake/snapshot.h"

namespace beacon::lake::iceberg {

// `snapshot_id` is a number, its text, or NULL for the current one.
std::shared_ptr<const Snapshot> Open(std::shared_ptr<const Store> store, const std::string& location,
                                     const duckdb::Value& snapshot_id);

}  // namespace beacon::lake::iceberg
