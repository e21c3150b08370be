#include "sql/connection.h"

#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/connection.hpp"
#include "sql/access/bind_guard.h"
#include "sql/access/session_access.h"
#include "sql/description.h"
#include "sql/frames.h"
#include "sql/input_rows.h"
#include "sql/output/arrow_result.h"
#include "sql/output/text_result.h"
#include "sql/parameters.h"
#include "sql/secrets.h"
#include "sql/statement_state.h"
#include "storage/remote/remote_store.h"

namespace beacon {
namespace {

bool StartsWith(const StatementText& text, std::initializer_list<std::string_view> words) {
  return !text.tokens().empty() && text.tokens()[0].IsOneOf(words);
}

ResultShape PlaceholdersOf(const Description& description) {
  ResultShape shape;
  for (const std::string& name : description.placeholders) {
    const auto type = description.placeholder_types.find(name);
    shape.names.push_back(name);
    shape.types.push_back(type != description.placeholder_types.end() ? type->second : duckdb::LogicalType::VARCHAR);
  }
  return shape;
}

}  // namespace

Connection::Connection(const Database& database, Observer observer, std::optional<Principal> principal,
                       std::shared_ptr<ReadLog> log)
    : connection_(std::make_unique<duckdb::Connection>(database.instance())),
      state_(StatementState::Attach(*connection_->context, database.roots().local)),
      roots_(database.roots()),
      observer_(std::move(observer)),
      is_served_(principal.has_value()) {
  duckdb::ClientContext& context = *connection_->context;
  context.registered_state->GetOrCreate<SessionAccess>(SessionAccess::kKey, database.access(), database.confinement(),
                                                       std::move(principal), std::move(log));
  context.RunFunctionInTransaction([&] {
    duckdb::ClientData::Get(context).catalog_search_path->Set(
        duckdb::CatalogSearchEntry(Database::kCatalog, Database::kSchema), duckdb::CatalogSetPathType::SET_SCHEMA);
  });
}

Connection::~Connection() = default;

std::unique_ptr<RunningStatement> Connection::Start(StatementText text, const StatementJob& job) {
  auto statement = std::make_unique<RunningStatement>(connection_->context, roots_, std::move(text), observer_, job);
  columns_ = ColumnsOf(statement->shape().value_or(ResultShape()));
  rows_ = statement->rows();
  return statement;
}

void Connection::QueryText(std::string_view script, TextFormat format, TextSink& sink) {
  BeginScript();
  for (StatementText& text : SplitScript(script)) {
    const auto statement = Start(std::move(text), {.make_encoder = TextEncoders(format)});
    WriteTextResult(*statement, statement->Next(), format, sink);
  }
}

StatementText Connection::RunAllButLast(std::string_view script) {
  BeginScript();
  std::vector<StatementText> texts = SplitScript(script);
  if (texts.empty()) throw Error("there is no statement to run");
  for (StatementText& text : std::span(texts).first(texts.size() - 1)) Start(std::move(text), {})->Next();
  CheckMayRun(*connection_->context, texts.back());
  // It would be reported as done, and then rolled back with the session.
  if (is_served_ && (connection_->IsAutoCommit() ? StartsWith(texts.back(), {"begin", "start"})
                                                 : !StartsWith(texts.back(), {"commit", "end", "rollback", "abort"})))
    throw Error("a transaction must begin and end in one request");
  return std::move(texts.back());
}

std::function<void(TextSink&)> Connection::StartText(std::string_view script, TextFormat format) {
  const std::shared_ptr statement = Start(RunAllButLast(script), {.make_encoder = TextEncoders(format)});
  const auto first = std::make_shared<std::optional<Piece>>(statement->Next());
  return [=](TextSink& sink) { WriteTextResult(*statement, std::move(*first), format, sink); };
}

Parameters Connection::OneRun(ArrowArrayStream* parameters) {
  if (parameters == nullptr) return {};
  std::vector<Parameters> runs = Parameters::Read(*connection_->context, *parameters);
  if (runs.size() != 1) throw Error("a query takes one row of parameters, not {}", runs.size());
  return std::move(runs[0]);
}

void Connection::QueryArrow(std::string_view script, ArrowArrayStream& out, ArrowArrayStream* parameters) {
  StatementText last = RunAllButLast(script);
  const Parameters values = OneRun(parameters);
  ExportArrowResult(Start(std::move(last), {.make_encoder = ArrowEncoders(), .parameters = &values}), out);
}

void Connection::QueryToFile(std::string_view script, const OutputTarget& target, ArrowArrayStream* parameters) {
  StatementText last = RunAllButLast(script);
  const Parameters values = OneRun(parameters);
  Start(std::move(last), {.target = &target, .parameters = &values})->Next();
}

duckdb::ClientContext& Connection::context() const { return *connection_->context; }
bool Connection::is_in_transaction() const { return !connection_->IsAutoCommit(); }

void Connection::Register(const std::string& name, ArrowArrayStream* rows) {
  BeginScript();
  Execute(SetFrame(context(), name, rows), nullptr);
}

std::string Connection::WithParameters(std::string_view statement, ArrowArrayStream* parameters) const {
  const std::vector<Parameters> runs =
      parameters != nullptr ? Parameters::Read(context(), *parameters) : std::vector<Parameters>();
  if (runs.empty() || runs[0].values.empty()) return std::string(statement);
  const std::vector<StatementText> texts = SplitScript(statement);
  if (texts.size() != 1) throw Error("a server takes parameters only for a single statement");
  std::string script = std::format("PREPARE beacon_statement AS {}\n", texts[0].Original());
  for (const Parameters& run : runs) script += std::format("; EXECUTE beacon_statement({})", run.AsArguments());
  return runs.size() > 1 ? std::format("BEGIN; {}; COMMIT", script) : script;
}

int64_t Connection::Execute(std::string_view script, ArrowArrayStream* parameters) {
  const StatementText last = RunAllButLast(script);
  const std::vector<Parameters> runs =
      parameters != nullptr ? Parameters::Read(*connection_->context, *parameters) : std::vector<Parameters>(1);
  const bool needs_transaction = runs.size() > 1 && connection_->IsAutoCommit();
  const auto run_plain = [&](std::string_view sql) { Start(SplitScript(sql).at(0), {})->Next(); };
  if (needs_transaction) run_plain("BEGIN");
  int64_t changed_rows = 0;
  try {
    for (const Parameters& values : runs) {
      Start(last, {.parameters = &values})->Next();
      changed_rows += rows();
    }
  } catch (const Error&) {
    if (needs_transaction) connection_->Query("ROLLBACK");
    throw;
  }
  if (needs_transaction) run_plain("COMMIT");
  return changed_rows;
}

bool Connection::Describe(std::string_view script, ArrowSchema& result, ArrowSchema& placeholders,
                          ArrowArrayStream* parameters) {
  BeginScript();
  duckdb::ClientContext& context = *connection_->context;
  const std::vector<StatementText> texts = SplitScript(script);
  if (texts.empty()) throw Error("there is no statement to run");
  const Parameters values = OneRun(parameters);
  const auto description = duckdb::make_shared_ptr<Description>();
  // Other statements act as they are parsed, and a later one may need what an earlier one makes.
  if (texts.size() == 1 &&
      (IsQuery(texts[0].tokens()) || StartsWith(texts[0], {"with", "insert", "update", "delete", "merge"})))
    Start(texts[0], {.parameters = parameters != nullptr ? &values : nullptr, .description = description});
  columns_ = ColumnsOf(description->shape.value_or(ResultShape()));
  context.RunFunctionInTransaction([&] {
    ExportSchema(context, description->shape.value_or(ResultShape()), result);
    ExportSchema(context, PlaceholdersOf(*description), placeholders);
  });
  return description->shape.has_value();
}

std::shared_ptr<const Store> Connection::OpenStore() {
  duckdb::ClientContext& context = *connection_->context;
  const std::shared_ptr<const RemoteStore> store(new RemoteStore(roots_, SecretsOf(context), state_.cancelled),
                                                 [](const RemoteStore* own) {
                                                   own->Close();
                                                   delete own;
                                                 });
  SessionAccess& access = SessionAccess::Of(context);
  std::shared_ptr<const Store> guarded = access.BeginStatement(store, {});
  access.EndStatement();
  return guarded;
}

std::string Connection::QueryOf(ArrowArrayStream& stream) try {
  return QueryOfInput(*connection_->context, stream);
} catch (const std::exception& error) {
  if (state_.cancelled) throw Cancelled();
  throw Error("{}", duckdb::ErrorData(error).RawMessage());
}

void Connection::BeginScript() {
  if (state_.running) throw Error("the session is still running a statement: read its stream to the end or release it");
  // A request has a session of its own, and may be cancelled before its script begins.
  if (!is_served_) state_.cancelled = false;
}

const std::atomic<bool>& Connection::is_cancelled() const { return state_.cancelled; }

void Connection::SetRoute(std::string route) { SessionAccess::Of(*connection_->context).route = std::move(route); }

void Connection::Cancel() noexcept {
  state_.cancelled = true;
  connection_->Interrupt();
}

}  // namespace beacon
