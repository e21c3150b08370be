#pragma once

#include <map>
#include <string>

#include "server/json.h"

namespace beacon::server {

// The SQL of what a query selects, by its alias.
using Aliases = std::map<std::string, std::string>;

std::string FilterSql(const Json& filter, const Aliases& aliases);

}  // namespace beacon::server
