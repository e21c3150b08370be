#pragma once

#include "duckdb/parser/sql_statement.hpp"

namespace beacon {

// To the original, the columns of a subquery without an alias keep their tables' names, as in
// `SELECT t.x FROM (SELECT t.x FROM t)`, and it sends such SQL to the servers that it attaches. This rewrites those
// references, for a statement that has failed to bind. False if it has none.
bool ResolveInnerQualifiers(duckdb::SQLStatement& statement);

}  // namespace beacon
