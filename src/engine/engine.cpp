#include "engine/engine.h"

#include "sql/connection.h"
#include "sql/database.h"

namespace beacon {

std::string_view Version() { return BEACON_VERSION; }

Engine::Engine(const EngineOptions& options) {
  if (options.threads && (*options.threads == 0 || *options.threads > EngineOptions::kMostThreads)) {
    throw Error("the number of threads must be from 1 to {}", EngineOptions::kMostThreads);
  }
  database_ = std::make_unique<Database>(options);
}

Engine::~Engine() = default;

Session::Session(const Engine& engine, Observer observer)
    : connection_(std::make_unique<Connection>(*engine.database_, std::move(observer))) {}

Session::~Session() = default;

void Session::QueryText(std::string_view script, TextFormat format, TextSink& sink) {
  connection_->QueryText(script, format, sink);
}

void Session::QueryArrow(std::string_view script, ArrowArrayStream& out) { connection_->QueryArrow(script, out); }

void Session::QueryToFile(std::string_view script, const OutputTarget& target) {
  connection_->QueryToFile(script, target);
}

void Session::Cancel() noexcept { connection_->Cancel(); }

}  // namespace beacon
