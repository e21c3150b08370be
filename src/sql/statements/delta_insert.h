#pragma once

#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/sql_statement.hpp"

namespace beacon {

// The COPY format that appends to a Delta table. lake/ provides it.
inline constexpr const char* kDeltaInsertFormat = "beacon_delta_insert";

// Makes such a COPY of an INSERT into an external Delta table. Any other statement stays as it is.
void RedirectDeltaInsert(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement>& statement);

}  // namespace beacon
