#include "server/http/route.h"

#include "remote/channel.h"
#include "server/json_query/members.h"
#include "sql/output/result_metadata.h"

namespace beacon::server {

std::shared_ptr<Query> Exchange::NewQuery(std::string sql) const {
  Caller caller{"http",
                principal,
                request.address,
                request.is_gone,
                request.Header(kRouteHeader),
                !request.Header(kExactTypesHeader).empty(),
                request.Header(kWatchHeader)};
  return std::make_shared<Query>(services, std::move(caller), std::move(sql));
}

std::string Exchange::Need(const std::string& parameter) const {
  std::string value = request.Parameter(parameter);
  if (value.empty()) throw Error("the parameter '{}' is missing", parameter);
  return value;
}

Json Exchange::Body() const {
  std::string text;
  request.read_body(services.settings.limits.body_bytes, [&](const std::string&, const std::string&) {
    return [&](std::string_view bytes) { text += bytes; };
  });
  return Members::Parse(text);
}

HttpResponse JsonResponse(const Json& value) { return {.content_type = "application/json", .body = ToText(value)}; }

}  // namespace beacon::server
