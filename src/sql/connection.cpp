#include "sql/connection.h"

#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/connection.hpp"
#include "sql/output/arrow_result.h"
#include "sql/output/text_result.h"
#include "sql/statement_state.h"

namespace beacon {

Connection::Connection(const Database& database, Observer observer)
    : connection_(std::make_unique<duckdb::Connection>(database.instance())),
      state_(StatementState::Attach(*connection_->context, database.roots().local)),
      roots_(database.roots()),
      observer_(std::move(observer)) {
  duckdb::ClientContext& context = *connection_->context;
  context.RunFunctionInTransaction([&] {
    duckdb::ClientData::Get(context).catalog_search_path->Set(
        duckdb::CatalogSearchEntry(Database::kCatalog, Database::kSchema), duckdb::CatalogSetPathType::SET_SCHEMA);
  });
}

Connection::~Connection() = default;

void Connection::QueryText(std::string_view script, TextFormat format, TextSink& sink) {
  BeginScript();
  for (StatementText& text : SplitScript(script)) {
    RunningStatement statement(connection_->context, roots_, std::move(text), observer_, TextEncoders(format));
    WriteTextResult(statement, format, sink);
  }
}

StatementText Connection::RunAllButLast(std::string_view script) {
  BeginScript();
  std::vector<StatementText> texts = SplitScript(script);
  if (texts.empty()) throw Error("there is no statement to run");
  for (StatementText& text : std::span(texts).first(texts.size() - 1)) {
    RunningStatement(connection_->context, roots_, std::move(text), observer_, nullptr).Next();
  }
  return std::move(texts.back());
}

void Connection::QueryArrow(std::string_view script, ArrowArrayStream& out) {
  ExportArrowResult(std::make_unique<RunningStatement>(connection_->context, roots_, RunAllButLast(script), observer_,
                                                       ArrowEncoders()),
                    out);
}

void Connection::QueryToFile(std::string_view script, const OutputTarget& target) {
  RunningStatement(connection_->context, roots_, RunAllButLast(script), observer_, nullptr, &target).Next();
}

void Connection::BeginScript() {
  if (state_.running) throw Error("the session is still running a statement: read its stream to the end or release it");
  state_.cancelled = false;
}

void Connection::Cancel() noexcept {
  state_.cancelled = true;
  connection_->Interrupt();
}

}  // namespace beacon
