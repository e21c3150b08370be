#pragma once

#include <string>

#include "server/json_query/members.h"

namespace beacon::server {

// The SQL for a query in the JSON language.
std::string QuerySql(Members& query, const std::string& default_table);

// ['a', 'b']
std::string SqlList(const std::vector<std::string>& texts);

}  // namespace beacon::server
