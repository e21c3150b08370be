#pragma once

#include <mutex>

#include "duckdb/function/table_function.hpp"
#include "scan/scan.h"
#include "sql/arrays/batch_reader.h"
#include "sql/arrays/bridge.h"
#include "sql/arrays/scan_plan.h"

namespace beacon {

// One execution of a scan, shared by its threads.
struct ScanState : duckdb::GlobalTableFunctionState {
  ScanState(duckdb::ClientContext& context, const ScanBinding& binding, ScanPlan finished_plan)
      : runtime(context), plan(std::move(finished_plan)), scan(binding.collection, plan.request(), runtime) {}

  duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }

  ContextRuntime runtime;
  ScanPlan plan;
  Scan scan;
  std::mutex profiling;
};

// One thread of that execution.
class ScanThread : public duckdb::LocalTableFunctionState {
 public:
  ScanThread(duckdb::ClientContext& context, ScanState& state, duckdb::optional_ptr<const duckdb::PhysicalOperator> op);
  ScanThread(const ScanThread&) = delete;
  ScanThread& operator=(const ScanThread&) = delete;
  ~ScanThread() override;

  BatchReader reader;

 private:
  void AddCountsToProfile();

  duckdb::ClientContext& context_;
  ScanState& state_;
  duckdb::optional_ptr<const duckdb::PhysicalOperator> profiled_;
};

double ScanProgress(duckdb::ClientContext& context, const duckdb::FunctionData* binding,
                    const duckdb::GlobalTableFunctionState* state);

}  // namespace beacon
