#pragma once

#include <string>

#include "sql/dialect/tokens.h"
#include "sql/statements/statements.h"

namespace beacon {

// `cursor` is after CREATE [OR REPLACE] EXTERNAL TABLE.
Statements ParseExternalTable(duckdb::ClientContext& context, TokenCursor& cursor, bool replaces);

// Our name for a key of OPTIONS, which may be one of the original's.
std::string OptionName(std::string key);

}  // namespace beacon
