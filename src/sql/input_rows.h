#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

struct ArrowArrayStream;

namespace beacon {

inline constexpr const char* kInputFunction = "beacon_input";

// Takes over `stream`, and returns the query that gives its rows, once. Empty if it has no columns.
std::string QueryOfInput(duckdb::ClientContext& context, ArrowArrayStream& stream);

void RegisterInputRows(duckdb::ExtensionLoader& loader);

}  // namespace beacon
