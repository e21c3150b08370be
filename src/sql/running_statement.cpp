#include "sql/running_statement.h"

#include <algorithm>
#include <thread>

#include "duckdb/main/client_config.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "sql/catalog/stored_tables.h"
#include "sql/error_message.h"
#include "sql/names/case_marks.h"
#include "sql/names/exact_names.h"
#include "sql/output/collector.h"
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
  return statement.statement_type == StatementType::SELECT_STATEMENT || statement.names.size() != 1 ||
         statement.names[0] != "Success";
}

class RowDropper final : public Encoder {
 public:
  void Encode(duckdb::DataChunk& /*rows*/, const Emit& /*emit*/) override {}
};

std::unique_ptr<Encoder> DropRows(duckdb::ClientContext& /*context*/, const ResultShape& /*shape*/) {
  return std::make_unique<RowDropper>();
}

}  // namespace

RunningStatement::RunningStatement(duckdb::shared_ptr<duckdb::ClientContext> context, const Roots& roots,
                                   StatementText text, Observer observer, const EncoderFactory& make_encoder,
                                   const OutputTarget* target)
    : context_(std::move(context)),
      state_(StatementState::Of(*context_)),
      text_(std::move(text)),
      observer_(std::move(observer)),
      queue_(std::make_shared<PieceQueue>(OutputBudget(*context_))) {
  state_.running = true;
  state_.writes.Discard();  // DuckDB may have tidied up after a failed COPY since.
  state_.text = WithoutCredentials(text_.Original());
  try {
    store_ = std::make_shared<RemoteStore>(roots, SecretsOf(*context_), state_.cancelled);
    StatementState::Attach(*context_, store_);
    RefuseToStoreCredentials(text_);
    // PIVOT and some pragmas expand to several statements, of which the last gives the result.
    Statements parts = ParseStatement(*context_, text_);
    if (target != nullptr && !parts.empty()) RedirectTo(*target, parts.back());
    for (auto& part : parts) {
      while (pending_) Step();
      // DuckDB's log and profiles would show it.
      part->query = part->type == StatementType::CREATE_STATEMENT && HoldsCredentials(part->query)
                        ? ""
                        : WithoutCredentials(part->query);
      ResolveStoredTables(*context_, *part);
      Start(*part, &part == &parts.back() ? make_encoder : nullptr);
    }
  } catch (const std::exception& error) {
    Fail(error);
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): DuckDB's pointers throw only when null.
RunningStatement::~RunningStatement() { End(); }

void RunningStatement::Start(const duckdb::SQLStatement& statement, const EncoderFactory& make_encoder) {
  if (statement.type == StatementType::LOAD_STATEMENT || statement.type == StatementType::UPDATE_EXTENSIONS_STATEMENT) {
    throw duckdb::InvalidInputException("extensions cannot be installed or loaded");
  }
  duckdb::ClientConfig& config = duckdb::ClientConfig::GetConfig(*context_);
  config.enable_progress_bar = static_cast<bool>(observer_.on_progress);
  config.print_progress_bar = false;
  config.get_result_collector = [&](duckdb::ClientContext& context,
                                    duckdb::PreparedStatementData& planned) -> duckdb::PhysicalOperator& {
    if (!make_encoder || !ReturnsRows(planned)) return MakeCollector(context, planned, {}, DropRows, queue_);
    ResultShape shape{.types = planned.types,
                      .is_plan = planned.statement_type == StatementType::EXPLAIN_STATEMENT,
                      .quotes_names = state_.result_quotes_names};
    for (const std::string& name : planned.names) shape.names.push_back(WithoutMarksOrTheirQuotes(name));
    shape_ = shape;
    queue_ = std::make_shared<PieceQueue>(OutputBudget(context));
    return MakeCollector(context, planned, std::move(shape), make_encoder, queue_);
  };
  pending_ = StartWithExactNames(*context_, statement);
  config.get_result_collector = nullptr;
  if (pending_->HasError()) pending_->ThrowError();
}

std::optional<Piece> RunningStatement::Next() {
  try {
    while (!ended_) {
      if (state_.cancelled) throw duckdb::InterruptException();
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
  state_.EndStatement();
}

void RunningStatement::Fail(const std::exception& cause) {
  End();
  DeliverNotices();
  if (state_.cancelled) throw Cancelled();
  if (const auto* own = dynamic_cast<const Error*>(&cause)) throw Error("{}", WithoutCredentials(own->what()));
  throw Error("{}", WithoutCredentials(ErrorMessage(duckdb::ErrorData(cause), text_)));
}

}  // namespace beacon
