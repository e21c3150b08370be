#pragma once

#include <set>
#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "sql/names/spellings.h"

namespace beacon {

// Where a statement's column names come from.
struct Survey {
  Spellings spellings;
  std::vector<std::vector<std::string>> source_columns;  // In the order of NameVisitor. Empty where unknown.
  std::vector<std::string> target_columns;
  std::set<std::string> table_names;  // In lower case, aliases included.
};

// The names that `statement` itself gives. Binds nothing.
Spellings AliasesOf(duckdb::SQLStatement& statement);

// Binds each source of `statement` on its own to learn its columns.
Survey SurveyNames(duckdb::ClientContext& context, duckdb::SQLStatement& statement);

// SELECT * FROM `source`.
duckdb::unique_ptr<duckdb::SelectStatement> SelectAllFrom(duckdb::unique_ptr<duckdb::TableRef> source);

}  // namespace beacon
