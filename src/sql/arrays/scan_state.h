#pragma once

#include <atomic>

#include "duckdb/function/table_function.hpp"
#include "scan/scan.h"
#include "sql/arrays/batch_reader.h"
#include "sql/arrays/bridge.h"
#include "sql/arrays/scan_plan.h"

namespace beacon {

// One execution of a scan, shared by its threads.
struct ScanState : duckdb::GlobalTableFunctionState {
  ScanState(duckdb::ClientContext& context, const ScanBinding& binding, ScanPlan finished_plan)
      : runtime(context),
        plan(std::move(finished_plan)),
        scan(binding.collection, plan.request(), plan.RangeTestIn(context), runtime) {
    plan.Compute(context);
  }

  duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }

  ContextRuntime runtime;
  ScanPlan plan;
  Scan scan;
  std::atomic<size_t> reading_threads = 0;  // Counted only for a profile.
};

// One thread of that execution.
class ScanThread : public duckdb::LocalTableFunctionState {
 public:
  // `op` is the operator in whose profile the counts belong, if any.
  ScanThread(duckdb::ClientContext& client, ScanState& state, duckdb::ThreadContext* thread = nullptr,
             duckdb::optional_ptr<const duckdb::PhysicalOperator> op = nullptr);

  // Call it whenever the table function returns.
  void UpdateProfile(bool has_read_all);

  BatchReader reader;

 private:
  ScanState& state_;
  duckdb::OperatorProfiler* profiler_ = nullptr;
  duckdb::optional_ptr<const duckdb::PhysicalOperator> op_;
  bool is_reading_ = false;
  uint64_t profiled_tile_ = 0;
};

double ScanProgress(duckdb::ClientContext& context, const duckdb::FunctionData* binding,
                    const duckdb::GlobalTableFunctionState* state);

}  // namespace beacon
