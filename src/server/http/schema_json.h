#pragma once

#include <arrow/type_fwd.h>

#include "server/json.h"

namespace beacon::server {

// As the original Beacon's clients read it: the way that Arrow's Rust library writes a schema.
Json SchemaJson(const arrow::Schema& schema);

}  // namespace beacon::server
