#include <arrow/type.h>

#include "auth/denied.h"
#include "server/http/results.h"
#include "server/http/route.h"
#include "server/json_query/query_sql.h"

namespace beacon::server {
namespace {

struct QueryBody {
  explicit QueryBody(const Exchange& exchange) {
    const Json body = exchange.Body();
    Members members(body, "the query");
    format = OutputFormat::Of(members.Find({"output"}));
    const Settings& settings = exchange.services.settings;
    const bool is_sql = members.Find({"sql"}) != nullptr;
    if (is_sql && !settings.allows_sql && !exchange.principal.is_admin) throw Denied("this server takes no SQL");
    sql = is_sql ? members.Text({"sql"}) : QuerySql(members, settings.default_table);
    members.ExpectNoOthers();
  }

  std::string sql;
  OutputFormat format;
};

HttpResponse RunQuery(const Exchange& exchange) {
  QueryBody body(exchange);
  return RespondWithResult(exchange, exchange.NewQuery(std::move(body.sql)), std::move(body.format));
}

HttpResponse ParseQuery(const Exchange& exchange) {
  exchange.NewQuery(QueryBody(exchange).sql)->Describe();
  return {};
}

template <bool kRuns>
HttpResponse Explain(const Exchange& exchange) {
  const std::string sql = QueryBody(exchange).sql;
  // The statements after the first would be run, not explained.
  if (!Session::IsOneQuery(sql)) throw Error("only one query can be explained");
  const Json rows = exchange.Rows(std::format("EXPLAIN ({}FORMAT json)\n{}", kRuns ? "ANALYZE, " : "", sql));
  return {.content_type = "application/json", .body = rows.at(0).at("explain_value")};
}

HttpResponse QueryRecord(const Exchange& exchange) {
  const std::string& id = exchange.last_segment;
  if (id.size() != Query::NewId().size() || id.find_first_not_of("0123456789abcdefABCDEF-") != std::string::npos)
    throw Error("the id of a query is a UUID");
  const std::optional<std::string> record = exchange.services.metrics.RecordOf(id, exchange.principal);
  if (!record) throw HttpError(kNotFound, "no recent query of yours has ended with that id");
  return {.content_type = "application/json", .body = *record};
}

HttpResponse Watch(const Exchange& exchange) {
  const Json states = exchange.services.dispatcher.List([&](const Query& query) {
    return query.principal() == exchange.principal && query.IsWatchedAs(exchange.last_segment);
  });
  return JsonResponse(states.empty() ? Json() : states[0]);
}

HttpResponse RunningQueries(const Exchange& exchange) {
  return JsonResponse(exchange.services.dispatcher.List([](const Query&) { return true; }));
}

HttpResponse CancelQuery(const Exchange& exchange) {
  if (!exchange.services.dispatcher.Cancel(exchange.last_segment, exchange.principal))
    throw HttpError(kNotFound, "no query is running with that id");
  return {.status = kNoContent};
}

}  // namespace

std::vector<Route> QueryRoutes() {
  constexpr auto kCaller = Route::Access::kCaller;
  constexpr auto kQuery = Route::Body::kQuery;
  return {{"POST",
           "/api/query",
           kCaller,
           RunQuery,
           "Run a query. Without `output`, the answer is an Arrow stream",
           {},
           kQuery},
          {"POST", "/api/parse-query", kCaller, ParseQuery, "Check a query without running it", {}, kQuery},
          {"POST", "/api/explain-query", kCaller, Explain<false>, "The plan of a query", {}, kQuery},
          {"POST",
           "/api/explain-analyze-query",
           kCaller,
           Explain<true>,
           "Run a query, and give its plan with counts",
           {},
           kQuery},
          {"GET", "/api/query/metrics/{id}", kCaller, QueryRecord, "The record of a query that has ended"},
          {"GET", "/api/query/watch/{name}", kCaller, Watch,
           "The progress of your query with that x-beacon-watch, or null"},
          {"GET", "/api/admin/queries", Route::Access::kAdmin, RunningQueries, "The queries that run or wait"},
          {"DELETE", "/api/admin/queries/{id}", Route::Access::kAdmin, CancelQuery, "Cancel one"}};
}

}  // namespace beacon::server
