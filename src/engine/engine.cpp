#include "engine/engine.h"

#include "duckdb/common/arrow/arrow.hpp"
#include "lake/functions.h"
#include "remote/channel.h"
#include "remote/federation.h"
#include "sql/connection.h"
#include "sql/database.h"

namespace beacon {

std::string_view Version() { return BEACON_VERSION; }

Engine::Engine(const EngineOptions& options) {
  if (options.threads && (*options.threads == 0 || *options.threads > EngineOptions::kMostThreads)) {
    throw Error("the number of threads must be from 1 to {}", EngineOptions::kMostThreads);
  }
  database_ = std::make_unique<Database>(options, [](duckdb::ExtensionLoader& loader) {
    RegisterFederation(loader);
    lake::RegisterLakeFunctions(loader);
    RegisterSplits(loader);
  });
}

Engine::~Engine() = default;

Session::Session(const Engine& engine, Observer observer, const SessionOptions& options)
    : observer_(std::move(observer)),
      connection_(std::make_unique<Connection>(*engine.database_, observer_, options.principal, options.log)) {
  connection_->SetRoute(options.route);
  if (options.server)
    server_ = OpenChannel(*options.server, options.server->is_web_url ? Protocol::kHttp : Protocol::kFlightSql);
}

Session::~Session() = default;

std::string Session::Ask(const std::string& script) {
  connection_->BeginScript();
  const std::atomic<bool>& is_cancelled = connection_->is_cancelled();
  ArrowArrayStream answer{};
  server_->Start({.sql = script, .is_cancelled = [&] { return is_cancelled.load(); }, .on_notice = observer_.on_notice},
                 answer);
  return connection_->QueryOf(answer);
}

void Session::QueryText(std::string_view script, TextFormat format, TextSink& sink) {
  if (!server_) {
    connection_->QueryText(script, format, sink);
    return;
  }
  for (const std::string& request : RequestsOf(std::string(script), observer_))
    connection_->QueryText(Ask(request), format, sink);
}

std::function<void(TextSink&)> Session::StartText(std::string_view script, TextFormat format) {
  return connection_->StartText(script, format);
}

void Session::QueryArrow(std::string_view script, ArrowArrayStream& out, ArrowArrayStream* parameters) {
  if (!server_) {
    connection_->QueryArrow(script, out, parameters);
    return;
  }
  const std::string query = Ask(connection_->WithParameters(script, parameters));
  // Any statement without a result will do.
  connection_->QueryArrow(query.empty() ? "RESET VARIABLE beacon_none" : query, out, nullptr);
}

void Session::QueryToFile(std::string_view script, const OutputTarget& target, ArrowArrayStream* parameters) {
  const std::string query = server_ ? Ask(connection_->WithParameters(script, parameters)) : std::string(script);
  if (server_ && query.empty()) throw Error("the last statement has no result to write to a file");
  connection_->QueryToFile(query, target, server_ ? nullptr : parameters);
}

int64_t Session::Execute(std::string_view script, ArrowArrayStream* parameters) {
  if (!server_) return connection_->Execute(script, parameters);
  if (const std::string query = Ask(connection_->WithParameters(script, parameters)); !query.empty())
    connection_->Execute(query, nullptr);
  return -1;
}

void Session::Register(const std::string& name, ArrowArrayStream* rows) {
  if (server_) throw QueryError(std::errc::function_not_supported, "a server cannot read the frames of this process");
  connection_->Register(name, rows);
}

SplitPlan Session::PlanSplits(const std::string& query, SplitOptions options, ArrowArrayStream& no_rows,
                              ArrowArrayStream* parameters) {
  if (server_ || !IsOneQuery(query)) throw Error("the query cannot be split: it is not a single query on files");
  return PlanSplitsOf(connection_->context(), options, [&] { QueryArrow(query, no_rows, parameters); });
}

void Session::QuerySplit(const std::string& work, const std::string& share, ArrowArrayStream& out) {
  RunStoredPlan(connection_->context(), work, &share, false,
                [&] { connection_->QueryArrow("SELECT 1", out, nullptr); });
}

void Session::MergeSplits(const std::string& merge, ArrowArrayStream* rows, ArrowArrayStream& out) {
  connection_->BeginScript();
  if (rows != nullptr) connection_->QueryOf(*rows);
  RunStoredPlan(connection_->context(), merge, nullptr, rows != nullptr,
                [&] { connection_->QueryArrow("SELECT 1", out, nullptr); });
}

bool Session::is_in_transaction() const { return connection_->is_in_transaction(); }

bool Session::Describe(std::string_view script, ArrowSchema& result, ArrowSchema& placeholders,
                       ArrowArrayStream* parameters) {
  return connection_->Describe(script, result, placeholders, parameters);
}

const std::vector<ResultColumn>& Session::columns() const { return connection_->columns(); }
int64_t Session::rows() const { return server_ ? -1 : connection_->rows(); }
std::shared_ptr<const Store> Session::OpenStore() { return connection_->OpenStore(); }
void Session::Cancel() noexcept { connection_->Cancel(); }

}  // namespace beacon
