#include "sql/arrays/bridge.h"

#include <array>

#include "common/text.h"
#include "duckdb/parallel/task_executor.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "sql/model_time.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

class FunctionTask final : public duckdb::BaseExecutorTask {
 public:
  FunctionTask(duckdb::TaskExecutor& executor, const std::function<void()>& work)
      : BaseExecutorTask(executor), work_(work) {}

  void ExecuteTask() override { work_(); }

 private:
  const std::function<void()>& work_;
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
  for (uint8_t i = 0; i <= static_cast<uint8_t>(ElementType::kBool); ++i) {
    if (ToLogicalType({static_cast<ValueType>(i)}).InternalType() == type.InternalType())
      return static_cast<ElementType>(i);
  }
  throw Error("{} is not a plain number", type.ToString());
}

bool IsSettingOn(duckdb::ClientContext& context, const std::string& name) {
  duckdb::Value value;
  return context.TryGetCurrentSetting(name, value) && !value.IsNull() && value.GetValue<bool>();
}

void ThrowAsDuckDbError(const Error& error) { throw duckdb::InvalidInputException(ToValidUtf8(error.what())); }

ContextRuntime::ContextRuntime(duckdb::ClientContext& context)
    : context_(context),
      buffers_(duckdb::BufferManager::GetBufferManager(context)),
      threads_(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads()) {}

uint64_t ContextRuntime::memory_limit() const { return buffers_.GetMaxMemory(); }

void ContextRuntime::RunParallel(size_t copies, const std::function<void()>& work) {
  duckdb::TaskExecutor executor(duckdb::TaskScheduler::GetScheduler(context_));
  for (size_t i = 1; i < copies; ++i) executor.ScheduleTask(duckdb::make_uniq<FunctionTask>(executor, work));
  work();
  executor.WorkOnTasks();
}

void ContextRuntime::CheckCancelled() const {
  if (context_.interrupted) throw duckdb::InterruptException();
}

void ContextRuntime::Reserve(uint64_t bytes) { buffers_.ReserveMemory(bytes); }

void ContextRuntime::Release(uint64_t bytes) { buffers_.FreeReservedMemory(bytes); }

void ContextRuntime::Notify(const std::string& notice) { StatementState::Of(context_).Notify(notice); }

}  // namespace beacon
