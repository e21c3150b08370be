#pragma once

#include <optional>

#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "sql/dialect/script.h"
#include "sql/output/output_target.h"

namespace beacon {

using Statements = duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>;

// What DuckDB is to run for one statement, which may be one of our own. Of several, the last gives the result.
Statements ParseStatement(duckdb::ClientContext& context, StatementText& text);

// Makes `query` write its result to a file.
void RedirectTo(const OutputTarget& target, duckdb::unique_ptr<duckdb::SQLStatement>& query);

}  // namespace beacon
