#include "sql/arrays/bridge.h"

#include <array>
#include <mutex>
#include <shared_mutex>

#include "common/text.h"
#include "duckdb/execution/executor.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "sql/model_time.h"
#include "sql/statement_state.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace beacon {
namespace {

// ThreadSanitizer cannot see that DuckDB's queue puts the making of a task before its run.
void MarkHandOver([[maybe_unused]] void* task) {
#ifdef __SANITIZE_THREAD__
  __tsan_acquire(task);
  __tsan_release(task);
#endif
}

// Work that other threads may join until the thread that began it is done. One that comes later finds nothing to do.
class SharedWork {
 public:
  explicit SharedWork(const std::function<void()>& work) : work_(&work) {}

  void Join() {
    const std::shared_lock joined(closing_, std::try_to_lock);
    if (joined && work_ != nullptr) (*work_)();
  }

  // Waits for those who have joined.
  void Close() {
    const std::scoped_lock lock(closing_);
    work_ = nullptr;
  }

 private:
  std::shared_mutex closing_;
  const std::function<void()>* work_;
};

class JoinTask final : public duckdb::Task {
 public:
  explicit JoinTask(std::shared_ptr<SharedWork> work) : work_(std::move(work)) { MarkHandOver(this); }

  duckdb::TaskExecutionResult Execute(duckdb::TaskExecutionMode /*mode*/) override {
    MarkHandOver(this);
    work_->Join();
    return duckdb::TaskExecutionResult::TASK_FINISHED;
  }

 private:
  std::shared_ptr<SharedWork> work_;
};

}  // namespace

duckdb::LogicalType ToLogicalType(ColumnType type) {
  using Id = duckdb::LogicalTypeId;
  constexpr std::array kIds{Id::TINYINT,  Id::UTINYINT, Id::SMALLINT, Id::USMALLINT, Id::INTEGER,
                            Id::UINTEGER, Id::BIGINT,   Id::UBIGINT,  Id::FLOAT,     Id::DOUBLE,
                            Id::BOOLEAN,  Id::VARCHAR,  Id::HUGEINT,  Id::TIMESTAMP, Id::TIMESTAMP_NS};
  const duckdb::LogicalType value =
      type.value == ValueType::kModelTime ? ModelTimeType() : kIds.at(static_cast<size_t>(type.value));
  return type.is_list ? duckdb::LogicalType::LIST(value) : value;
}

ElementType ElementTypeOf(const duckdb::LogicalType& type) {
  using enum duckdb::PhysicalType;
  // In the order of ElementType.
  static constexpr std::array kTypes{INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FLOAT, DOUBLE, BOOL};
  const auto* found = std::ranges::find(kTypes, type.InternalType());
  if (found != kTypes.end()) return static_cast<ElementType>(found - kTypes.begin());
  throw Error("{} is not a plain number", type.ToString());
}

bool IsSettingOn(duckdb::ClientContext& context, const std::string& name) {
  duckdb::Value value;
  return context.TryGetCurrentSetting(name, value) && !value.IsNull() && value.GetValue<bool>();
}

bool PauseIfAllowed(duckdb::TableFunctionInput& input) {
  if (input.results_execution_mode != duckdb::AsyncResultsExecutionMode::TASK_EXECUTOR) return false;
  input.async_result = duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  return true;
}

void ThrowAsDuckDbError(const Error& error) { throw duckdb::InvalidInputException(ToValidUtf8(error.what())); }

// A worker may destroy a scan's state after the connection has closed, so the memory goes back to the database itself.
ContextRuntime::ContextRuntime(duckdb::ClientContext& context, Phase phase)
    : context_(context),
      buffers_(duckdb::BufferManager::GetBufferManager(*context.db)),
      threads_(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads()),
      phase_(phase) {}

uint64_t ContextRuntime::memory_limit() const { return buffers_.GetMaxMemory(); }

void ContextRuntime::RunParallel(size_t copies, const std::function<void()>& work) {
  if (copies <= 1) {
    work();
    return;
  }
  auto& scheduler = duckdb::TaskScheduler::GetScheduler(context_);
  // While a query runs, the caller's thread counts as a worker, but takes only tasks that are queued as that query's.
  const auto own_queue = phase_ == Phase::kPlanning ? scheduler.CreateProducer() : nullptr;
  duckdb::ProducerToken& queue = own_queue ? *own_queue : duckdb::Executor::Get(context_).GetToken();
  const auto shared = std::make_shared<SharedWork>(work);
  for (size_t i = 1; i < copies; ++i) scheduler.ScheduleTask(queue, duckdb::make_shared_ptr<JoinTask>(shared));
  work();
  shared->Close();
}

void ContextRuntime::CheckCancelled() const {
  if (context_.interrupted) throw duckdb::InterruptException();
}

void ContextRuntime::Reserve(uint64_t bytes) { buffers_.ReserveMemory(bytes); }

void ContextRuntime::Release(uint64_t bytes) { buffers_.FreeReservedMemory(bytes); }

void ContextRuntime::Notify(const std::string& notice) { StatementState::Of(context_).Notify(notice); }

}  // namespace beacon
