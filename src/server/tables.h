#pragma once

#include <arrow/type_fwd.h>

#include <string>

#include "server/query.h"

// What both ports tell of the catalog.
namespace beacon::server {

// Empty parts are left out.
std::string TableSql(const std::string& catalog, const std::string& schema, const std::string& name);

// Of a query that selects all of a table. Null if that cannot be read now: one broken table must not hide the others.
std::shared_ptr<arrow::Schema> SchemaIfReadable(Query& query);

// A view, or anything else: TABLE.
inline constexpr const char* kTableTypeSql = "if(kind = 'VIEW', 'VIEW', 'TABLE')";

}  // namespace beacon::server
