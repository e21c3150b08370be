#pragma once

#include <string>
#include <utility>

#include "cf/column_type.h"
#include "common/error.h"
#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context.hpp"
#include "scan/runtime.h"

// The small translations between the scan's vocabulary and DuckDB's.
namespace beacon {

duckdb::LogicalType ToLogicalType(ColumnType type);

// How a number, a boolean or a timestamp of 64 bits or fewer is stored.
ElementType ElementTypeOf(const duckdb::LogicalType& type);

bool IsSettingOn(duckdb::ClientContext& context, const std::string& name);

// For a table function that has more to do but no rows yet. True if it may return now, which lets DuckDB report
// progress and give other queries a turn; it is then called again.
bool PauseIfAllowed(duckdb::TableFunctionInput& input);

[[noreturn]] void ThrowAsDuckDbError(const Error& error);

// Runs `work` and passes an Error on as the kind of exception that fails one query and harms nothing else.
template <typename Work>
decltype(auto) WithDuckDbErrors(Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    ThrowAsDuckDbError(error);
  }
}

// The threads, memory, cancellation and notices of one connection.
class ContextRuntime final : public Runtime {
 public:
  enum class Phase : uint8_t { kPlanning, kExecuting };

  explicit ContextRuntime(duckdb::ClientContext& context, Phase phase = Phase::kPlanning);

  size_t threads() const override { return threads_; }
  uint64_t memory_limit() const override;
  void RunParallel(size_t copies, const std::function<void()>& work) override;
  void CheckCancelled() const override;
  void Reserve(uint64_t bytes) override;
  void Release(uint64_t bytes) override;
  void Notify(const std::string& notice) override;

 private:
  duckdb::ClientContext& context_;
  duckdb::BufferManager& buffers_;
  size_t threads_;
  Phase phase_;
};

}  // namespace beacon
