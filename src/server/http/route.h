#pragma once

#include <memory>
#include <vector>

#include "server/http/message.h"
#include "server/query.h"

namespace beacon::server {

// One request, from a known caller.
struct Exchange {
  // Waits for the query's turn.
  std::shared_ptr<Query> NewQuery(std::string sql) const;
  // An array of objects.
  Json Rows(std::string sql) const { return NewQuery(std::move(sql))->ToJson(); }

  // Throws if it is absent or empty.
  std::string Need(const std::string& parameter) const;
  Json Body() const;

  Services& services;
  const HttpRequest& request;
  Principal principal;
  std::string last_segment;  // For a path that ends in {name}.
};

HttpResponse JsonResponse(const Json& value);

struct Route {
  enum class Access : uint8_t { kOpen, kCaller, kAdmin };
  enum class Body : uint8_t { kNone, kQuery, kJson, kBytes };

  const char* method;
  const char* path;
  Access access;
  HttpResponse (*answer)(const Exchange&);
  const char* summary;
  std::vector<std::string> parameters;  // A required one ends in `!`.
  Body body = Body::kNone;
};

std::vector<Route> QueryRoutes();
std::vector<Route> CatalogRoutes();
std::vector<Route> AdminRoutes();

}  // namespace beacon::server
