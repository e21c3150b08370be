#pragma once

#include <optional>
#include <string>

#include "duckdb/common/error_data.hpp"
#include "sql/dialect/script.h"

namespace beacon {

// Where in the parsed text `error` arose.
std::optional<size_t> ErrorPosition(const duckdb::ErrorData& error);

// `error` for the user: it quotes the script as written, and gives no advice that only applies to DuckDB itself.
std::string ErrorMessage(const duckdb::ErrorData& error, const StatementText& statement);

}  // namespace beacon
