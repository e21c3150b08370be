#include "server/http/api.h"

#include <algorithm>

#include "common/text.h"
#include "server/http/openapi.h"
#include "server/http/page.h"
#include "server/http/route.h"
#include "server/log.h"

namespace beacon::server {
namespace {

using Access = Route::Access;

const std::vector<Route>& Routes();

HttpResponse Health(const Exchange& /*exchange*/) { return {.content_type = "text/plain", .body = "Ok"}; }

HttpResponse Info(const Exchange& /*exchange*/) {
  return JsonResponse({{"beacon_version", std::format("{}+cpp.{}", kApiVersion, Version())}, {"system_info", nullptr}});
}

HttpResponse LogIn(const Exchange& exchange) {
  // A token buys no other, or it would never end.
  if (!AsciiLower(exchange.request.Header("authorization")).starts_with("basic"))
    throw HttpError(kUnauthorized, "log in with a name and a password");
  return JsonResponse({{"token", exchange.services.logins.NewToken(exchange.principal)},
                       {"user", exchange.principal.name},
                       {"is_admin", exchange.principal.is_admin}});
}

HttpResponse Prometheus(const Exchange& exchange) {
  const Dispatcher& dispatcher = exchange.services.dispatcher;
  return {.content_type = "text/plain; version=0.0.4",
          .body = exchange.services.metrics.ToPrometheus(dispatcher.running(), dispatcher.queued())};
}

HttpResponse Specification(const Exchange& exchange) {
  return JsonResponse(OpenApi(Routes(), exchange.services.settings.base_path));
}

const std::vector<Route>& Routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all{{"GET", "/api/health", Access::kOpen, Health, "Whether the server is up"},
                           {"GET", "/api/info", Access::kOpen, Info, "The server's version"},
                           {"POST", "/api/login", Access::kCaller, LogIn, "A Bearer token for a Basic login"},
                           {"GET", "/metrics", Access::kOpen, Prometheus, "Counts for Prometheus"},
                           {"GET", "/openapi.json", Access::kOpen, Specification, "This specification"}};
    for (const auto& more : {QueryRoutes(), CatalogRoutes(), AdminRoutes()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  }();
  return routes;
}

bool IsListed(const std::vector<std::string>& list, const std::string& name) {
  return std::ranges::any_of(list, [&](std::string_view entry) {
    return entry == "*" || AsciiLower(Trim(entry.substr(0, entry.find_last_not_of('/') + 1))) == name;
  });
}

// By DNS, a page anywhere can give a browser's own machine the page's name.
void CheckHost(const Settings& settings, const HttpRequest& request) {
  const std::string host = AsciiLower(request.Header("host"));
  const std::string name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  if (IsLoopback(settings.host) && !host.empty() && !IsLoopback(name) && !IsListed(settings.allowed_hosts, name))
    throw HttpError(kForbidden, std::format("this server does not answer to the name '{}'; see --allowed-hosts", name));
}

// Returns the origin that may read the answer, if it is another one.
std::string CheckOrigin(const Settings& settings, const HttpRequest& request) {
  const std::string host = AsciiLower(request.Header("host"));
  std::string origin = AsciiLower(request.Header("origin"));
  const std::string site = request.Header("sec-fetch-site");
  const bool is_own = origin.empty()
                          ? site.empty() || site == "none" || site == "same-origin"
                          : site == "same-origin" || origin == "http://" + host || origin == "https://" + host;
  if (is_own) return "";
  if (!IsListed(settings.allowed_origins, origin))
    throw HttpError(kForbidden, "web pages of another origin may not use this server; see --cors-allowed-origins");
  return origin;
}

const Route& FindRoute(const std::string& method, std::string_view path) {
  bool is_known = false;
  for (const Route& route : Routes()) {
    const std::string_view own = route.path;
    if (own.ends_with('}') ? path.substr(0, path.rfind('/')) != own.substr(0, own.rfind('/')) : path != own) continue;
    if (route.method == (method == "HEAD" ? "GET" : method)) return route;
    is_known = true;
  }
  if (is_known) throw HttpError(kMethodNotAllowed, "this path does not take that method");
  throw HttpError(kNotFound, "there is no such path; /openapi.json lists them");
}

// A link on any site may lead to the workbench.
std::optional<HttpResponse> AnswerForPage(const Settings& settings, const HttpRequest& request) {
  const std::string& base = settings.base_path;
  if ((request.method != "GET" && request.method != "HEAD") || !request.path.starts_with(base)) return std::nullopt;
  // The page names its files from its own folder.
  if (!base.empty() && request.path == base)
    return HttpResponse{.status = kFound, .headers = {{"Location", base + "/"}}};
  return PageFile(std::string_view(request.path).substr(base.size()));
}

HttpResponse Dispatch(Services& services, const HttpRequest& request) {
  if (request.method == "OPTIONS") {
    return {.status = kNoContent,
            .headers = {{"Access-Control-Allow-Methods", "GET, POST, DELETE"},
                        {"Access-Control-Allow-Headers", "authorization, content-type, x-beacon-watch"},
                        {"Access-Control-Max-Age", "600"}}};
  }
  // beacon-api doubles a slash.
  std::string plain;
  for (const std::string_view part : Split(request.path, "/")) plain += std::format("/{}", part);
  std::string_view path = plain;
  path = path.starts_with(services.settings.base_path) ? path.substr(services.settings.base_path.size()) : "";
  const bool is_admins_mirror = path.starts_with("/admin/api/");
  if (is_admins_mirror) path.remove_prefix(std::string_view("/admin").size());
  const Route& route = FindRoute(request.method, path);
  const Access access = is_admins_mirror ? Access::kAdmin : route.access;
  const Exchange exchange{services, request,
                          services.Identify(request.Header("authorization"), request.address,
                                            access == Access::kOpen || services.settings.allows_anonymous),
                          std::string(BaseName(path))};
  if (access == Access::kAdmin && !exchange.principal.is_admin)
    throw HttpError(exchange.principal == Principal() ? kUnauthorized : kForbidden, "this is only for the admin");
  return route.answer(exchange);
}

HttpResponse Failure(const std::exception& error) {
  Status status = kBadRequest;
  if (const auto* own = dynamic_cast<const HttpError*>(&error)) status = own->status();
  if (dynamic_cast<const BadCredentials*>(&error) != nullptr) status = kUnauthorized;
  if (dynamic_cast<const TooManyFailures*>(&error) != nullptr) status = kTooManyRequests;
  if (dynamic_cast<const Busy*>(&error) != nullptr) status = kUnavailable;
  if (dynamic_cast<const Error*>(&error) == nullptr) {
    status = kInternalError;
    Log(Level::kError, "request failed", {{"error", error.what()}});
  }
  HttpResponse response =
      JsonResponse(status == kInternalError ? "an internal error; see the server's log" : error.what());
  response.status = status;
  if (status == kUnauthorized) response.headers.emplace("WWW-Authenticate", R"(Basic realm="Beacon", charset="UTF-8")");
  if (status == kTooManyRequests || status == kUnavailable)
    response.headers.emplace("Retry-After", status == kUnavailable ? "1" : "60");
  return response;
}

}  // namespace

HttpResponse Answer(Services& services, const HttpRequest& request) {
  HttpResponse response;
  std::string origin;
  try {
    CheckHost(services.settings, request);
    std::optional<HttpResponse> page = AnswerForPage(services.settings, request);
    if (!page) origin = CheckOrigin(services.settings, request);
    response = page ? std::move(*page) : Dispatch(services, request);
  } catch (const std::exception& error) {
    response = Failure(error);
  }
  response.headers.emplace("X-Content-Type-Options", "nosniff");
  if (!response.headers.contains("Cache-Control")) response.headers.emplace("Cache-Control", "no-store");
  if (!origin.empty()) {
    response.headers.insert(
        {{"Access-Control-Allow-Origin", origin},
         {"Access-Control-Expose-Headers", "x-beacon-query-id, x-beacon-notice, content-disposition"},
         {"Vary", "Origin"}});
  }
  services.metrics.Add(std::format(R"(beacon_http_responses_total{{status="{}"}})", static_cast<int>(response.status)));
  Log(response.status >= kUnauthorized ? Level::kInfo : Level::kDebug, "request",
      {{"method", request.method}, {"path", request.path}, {"status", response.status}, {"address", request.address}});
  return response;
}

}  // namespace beacon::server
