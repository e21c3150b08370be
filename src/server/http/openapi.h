#pragma once

#include "server/http/route.h"

namespace beacon::server {

// The routes, in OpenAPI 3.1.
Json OpenApi(const std::vector<Route>& routes, const std::string& base_path);

}  // namespace beacon::server
