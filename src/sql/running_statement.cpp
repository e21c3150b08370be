#include "sql/running_statement.h"

#include <algorithm>
#include <thread>

#include "auth/denied.h"
#include "duckdb/main/client_config.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "sql/access/bind_guard.h"
#include "sql/access/session_access.h"
#include "sql/catalog/stored_tables.h"
#include "sql/dialect/qualifiers.h"
#include "sql/error_message.h"
#include "sql/fresh_store.h"
#include "sql/names/case_marks.h"
#include "sql/names/exact_names.h"
#include "sql/output/collector.h"
#include "sql/parameters.h"
#include "sql/secrets.h"
#include "sql/statement_state.h"
#include "sql/statements/statements.h"
#include "storage/remote/remote_store.h"

namespace beacon {
namespace {

using duckdb::PendingExecutionResult;
using duckdb::StatementType;

// Ordered output is parallel only if each thread can hold all that it encodes from one tile of a scan.
constexpr size_t kOutputBytesPerThread = size_t{24} << 20;

// With no task to take, the calling thread first yields, so that short queries end at once, and then sleeps.
constexpr unsigned kYieldingSteps = 200;
constexpr std::chrono::microseconds kIdleSleep(200);

size_t OutputBudget(duckdb::ClientContext& context) {
  const size_t threads = duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads();
  const size_t memory = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
  return std::clamp<size_t>(memory / 8, 1, threads * kOutputBytesPerThread);
}

bool ReturnsRows(const duckdb::PreparedStatementData& statement) {
  if (statement.properties.return_type != duckdb::StatementReturnType::QUERY_RESULT) return false;
  // Commands such as CHECKPOINT declare this column and never fill it.
  return statement.statement_type == StatementType::SELECT_STATEMENT ||
         statement.statement_type == StatementType::RELATION_STATEMENT || statement.names.size() != 1 ||
         statement.names[0] != "Success";
}

// Without an encoder of its own, it drops the rows. The one row of an INSERT, UPDATE or DELETE is itself the count.
class RowCounter final : public Encoder {
 public:
  RowCounter(std::unique_ptr<Encoder> inner, RowCount count, bool is_count)
      : inner_(std::move(inner)), count_(std::move(count)), is_count_(is_count) {}

  void Encode(duckdb::DataChunk& rows, const Emit& emit) override {
    const bool has_count = is_count_ && rows.size() == 1 && !rows.GetValue(0, 0).IsNull();
    *count_ += has_count ? rows.GetValue(0, 0).GetValue<int64_t>() : static_cast<int64_t>(rows.size());
    if (inner_) inner_->Encode(rows, emit);
  }

  void Flush(const Emit& emit) override {
    if (inner_) inner_->Flush(emit);
  }

 private:
  std::unique_ptr<Encoder> inner_;
  RowCount count_;
  bool is_count_;
};

EncoderFactory Counting(const duckdb::PreparedStatementData& statement, EncoderFactory inner, RowCount count) {
  const bool is_count =
      !ReturnsRows(statement) && !statement.types.empty() && statement.types[0] == duckdb::LogicalType::BIGINT;
  return [inner = std::move(inner), count = std::move(count), is_count](duckdb::ClientContext& context,
                                                                        const ResultShape& shape) {
    return std::make_unique<RowCounter>(inner ? inner(context, shape) : nullptr, count, is_count);
  };
}

// A server's own answer to EXPLAIN comes through as a query.
bool IsPlan(const duckdb::PreparedStatementData& statement) {
  return statement.statement_type == StatementType::EXPLAIN_STATEMENT ||
         statement.names == duckdb::vector<std::string>{"explain_key", "explain_value"};
}

std::errc CauseOf(duckdb::ExceptionType type) {
  using enum duckdb::ExceptionType;
  if (type == PARSER || type == SYNTAX || type == BINDER || type == CATALOG) return std::errc::invalid_argument;
  if (type == CONVERSION || type == OUT_OF_RANGE || type == DIVIDE_BY_ZERO) return std::errc::argument_out_of_domain;
  if (type == CONSTRAINT) return std::errc::file_exists;
  if (type == NOT_IMPLEMENTED) return std::errc::function_not_supported;
  return type == INTERNAL || type == FATAL ? std::errc::state_not_recoverable : std::errc::io_error;
}

// DuckDB would suggest the names of other tables.
std::optional<std::string> MissingTable(const duckdb::ErrorData& error) {
  if (error.Type() != duckdb::ExceptionType::CATALOG || !error.RawMessage().starts_with("Table with name"))
    return std::nullopt;
  return error.ExtraInfo().contains("name") ? error.ExtraInfo().at("name") : "";
}

}  // namespace

RunningStatement::RunningStatement(duckdb::shared_ptr<duckdb::ClientContext> context, const Roots& roots,
                                   StatementText text, Observer observer, const StatementJob& job)
    : context_(std::move(context)),
      state_(StatementState::Of(*context_)),
      access_(SessionAccess::Of(*context_)),
      text_(std::move(text)),
      observer_(std::move(observer)),
      queue_(std::make_shared<PieceQueue>(OutputBudget(*context_))) {
  state_.running = true;
  state_.writes.Discard();  // DuckDB may have tidied up after a failed COPY since.
  state_.text = WithoutCredentials(text_.Original());
  try {
    const std::vector<Secret> secrets = SecretsOf(*context_);
    store_ = std::make_shared<RemoteStore>(roots, secrets, state_.cancelled);
    context_->registered_state->GetOrCreate<FreshStore>(FreshStore::kKey)->use = [roots, secrets,
                                                                                  &state = state_](const auto& work) {
      const RemoteStore store(roots, secrets, state.cancelled);
      const std::unique_ptr<const RemoteStore, void (*)(const RemoteStore*)> closer(
          &store, [](const RemoteStore* own) { own->Close(); });
      work(store);
    };
    const auto notify = [&state = state_](const std::string& notice) { state.Notify(notice); };
    const std::string output = job.target != nullptr ? job.target->path : "";
    StatementState::Attach(*context_, access_.BeginStatement(store_, {.output = output, .notify = notify}));
    CheckMayRun(*context_, text_);
    RefuseToStoreCredentials(text_);
    // PIVOT and some pragmas expand to several statements, of which the last gives the result.
    Statements parts = ParseStatement(*context_, text_);
    if (job.target != nullptr && !parts.empty()) RedirectTo(*job.target, parts.back());
    for (auto& part : parts) {
      while (pending_) Step();
      // DuckDB's log and profiles would show it.
      part->query = part->type == StatementType::CREATE_STATEMENT && HoldsCredentials(part->query)
                        ? ""
                        : WithoutCredentials(part->query);
      ResolveStoredTables(*context_, *part);
      if (&part == &parts.back() && job.description) {
        Describe(*part, job);
      } else {
        Start(*part, &part == &parts.back() ? job : StatementJob());
      }
    }
  } catch (const std::exception& error) {
    Fail(error);
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): DuckDB's pointers throw only when null.
RunningStatement::~RunningStatement() { End(); }

void RunningStatement::Start(const duckdb::SQLStatement& statement, const StatementJob& job) {
  if (statement.type == StatementType::LOAD_STATEMENT || statement.type == StatementType::UPDATE_EXTENSIONS_STATEMENT) {
    throw duckdb::InvalidInputException("extensions cannot be installed or loaded");
  }
  duckdb::ClientConfig& config = duckdb::ClientConfig::GetConfig(*context_);
  config.enable_progress_bar = static_cast<bool>(observer_.on_progress);
  config.print_progress_bar = false;
  state_.on_units = observer_.on_units;
  *rows_ = 0;
  config.get_result_collector = [&](duckdb::ClientContext& context,
                                    duckdb::PreparedStatementData& planned) -> duckdb::PhysicalOperator& {
    if (!job.make_encoder || !ReturnsRows(planned))
      return MakeCollector(context, planned, {}, Counting(planned, nullptr, rows_), queue_);
    ResultShape shape{.types = planned.types, .is_plan = IsPlan(planned), .quotes_names = state_.result_quotes_names};
    for (const std::string& name : planned.names) shape.names.push_back(WithoutMarksOrTheirQuotes(name));
    shape_ = shape;
    queue_ = std::make_shared<PieceQueue>(OutputBudget(context));
    return MakeCollector(context, planned, std::move(shape), Counting(planned, job.make_encoder, rows_), queue_);
  };
  const bool lacks_values = job.description && job.parameters == nullptr;
  duckdb::case_insensitive_map_t<duckdb::BoundParameterData> values;
  if (job.parameters != nullptr && statement.type != StatementType::PREPARE_STATEMENT)
    values = job.parameters->For(statement);
  const auto start = [&](duckdb::unique_ptr<duckdb::SQLStatement> attempt) {
    if (lacks_values) attempt->named_param_map.clear();
    return context_->PendingQuery(Guarded(*context_, std::move(attempt)), values,
                                  duckdb::QueryResultOutputType::FORCE_MATERIALIZED);
  };
  pending_ = StartWithExactNames(*context_, statement, start);
  if (pending_->HasError() && pending_->GetErrorObject().RawMessage().starts_with("Referenced table")) {
    if (const auto copy = statement.Copy(); ResolveInnerQualifiers(*copy))
      pending_ = StartWithExactNames(*context_, *copy, start);
  }
  config.get_result_collector = nullptr;
  if (pending_->HasError()) pending_->ThrowError();
}

void RunningStatement::Describe(const duckdb::SQLStatement& statement, const StatementJob& job) {
  std::map<duckdb::idx_t, std::string> placeholders;
  for (const auto& [name, position] : statement.named_param_map) placeholders[position] = name;
  for (const auto& [position, name] : placeholders) job.description->placeholders.push_back(name);
  context_->registered_state->Insert(Description::kKey, job.description);
  try {
    Start(statement, job);
    while (pending_) Step();
  } catch (const duckdb::Exception& error) {
    if (!job.description->shape && duckdb::ErrorData(error).RawMessage() != "Not all parameters were bound") throw;
  }
  DeliverNotices();
}

std::optional<Piece> RunningStatement::Next() {
  try {
    while (!ended_) {
      if (state_.cancelled) throw duckdb::InterruptException();
      access_.CheckStillAllowed();
      DeliverNotices();
      if (std::optional<Piece> piece = queue_->Pop()) return piece;
      if (pending_) {
        Step();
      } else {
        End();
      }
    }
    return std::nullopt;
  } catch (const std::exception& error) {
    Fail(error);
  }
}

void RunningStatement::Step() {
  const PendingExecutionResult progress = pending_->ExecuteTask();
  if (progress == PendingExecutionResult::EXECUTION_ERROR) pending_->ThrowError();
  if (progress == PendingExecutionResult::EXECUTION_FINISHED) {
    const auto result = std::exchange(pending_, nullptr)->Execute();
    if (result->HasError()) result->ThrowError();
    state_.writes.Publish();
    return;
  }
  if (observer_.on_progress) observer_.on_progress(context_->GetQueryProgress().GetPercentage() / 100);
  if (progress == PendingExecutionResult::RESULT_NOT_READY) {
    idle_steps_ = 0;
  } else if (++idle_steps_ < kYieldingSteps) {
    std::this_thread::yield();
  } else {
    queue_->Wait(kIdleSleep);
  }
}

void RunningStatement::WithContext(const std::function<void(duckdb::ClientContext&)>& work) {
  try {
    if (pending_) {
      work(*context_);
    } else {
      context_->RunFunctionInTransaction([&] { work(*context_); });
    }
  } catch (const std::exception& error) {
    Fail(error);
  }
}

void RunningStatement::DeliverNotices() {
  for (const std::string& notice : state_.TakeNotices()) {
    if (observer_.on_notice) observer_.on_notice(notice);
  }
}

void RunningStatement::End() {
  if (std::exchange(ended_, true)) return;
  duckdb::ClientConfig::GetConfig(*context_).get_result_collector = nullptr;
  if (store_) store_->Close();
  if (pending_) {
    context_->Interrupt();
    context_->CancelTransaction();
    pending_.reset();
  }
  context_->registered_state->Remove(Description::kKey);
  access_.EndStatement();
  state_.EndStatement();
}

void RunningStatement::Fail(const std::exception& cause) {
  End();
  DeliverNotices();
  if (state_.cancelled) throw Cancelled();
  const bool is_own = dynamic_cast<const Error*>(&cause) != nullptr;
  const duckdb::ErrorData error(cause);
  if (const auto table = MissingTable(error); table && access_.is_restricted()) throw Denied(NoSuchTable(*table));
  const std::string message = WithoutCredentials(is_own ? cause.what() : ErrorMessage(error, text_));
  if (message.starts_with(Denied::kPrefix))
    throw Denied(message.substr(0, message.find("\n\nLINE ")).substr(Denied::kPrefix.size()));
  throw QueryError(is_own ? CauseOf(cause) : CauseOf(error.Type()), message);
}

}  // namespace beacon
