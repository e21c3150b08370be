#pragma once

#include "duckdb/main/config.hpp"

namespace beacon {

// Has every plan checked and amended between binding and optimizing: it refuses names that need case marks, keeps
// marks out of values, files and new tables, and turns MODEL_TIMESTAMP into text where it leaves.
void RegisterAfterBind(duckdb::DBConfig& config);

}  // namespace beacon
