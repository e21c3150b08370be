#include "sql/arrays/scan_state.h"

#include "duckdb/execution/physical_operator.hpp"
#include "duckdb/main/query_profiler.hpp"

namespace beacon {

ScanThread::ScanThread(duckdb::ClientContext& context, ScanState& state,
                       duckdb::optional_ptr<const duckdb::PhysicalOperator> op)
    : reader(context, state.plan, state.scan, state.runtime),
      context_(context),
      state_(state),
      profiled_(duckdb::QueryProfiler::Get(context).IsEnabled() ? op : nullptr) {}

ScanThread::~ScanThread() {
  try {
    if (profiled_) AddCountsToProfile();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a profile without counts is better than ending the process.
  }
}

// DuckDB asks a source for such figures only if it runs to its end, which a LIMIT prevents, and keeps those of
// whichever thread reports last. A thread's state is destroyed after its report, so the last word here is complete.
void ScanThread::AddCountsToProfile() {
  const std::scoped_lock lock(state_.profiling);
  reader.ReportCounts();
  const ScanCounts counts = state_.scan.counts();
  duckdb::OperatorProfiler profiler(context_);
  auto& info = profiler.GetOperatorInfo(*profiled_).extra_info;
  info = profiled_->ParamsToString();
  info["Files read"] = std::to_string(counts.files_read);
  info["Files skipped"] = std::to_string(counts.files_skipped);
  info["Chunks read"] = std::to_string(counts.chunks_read);
  info["Chunks skipped"] = std::to_string(counts.chunks_skipped);
  info["Bytes read"] = std::to_string(counts.bytes_read);
  info["Bytes skipped"] = std::to_string(counts.bytes_skipped);
  duckdb::QueryProfiler::Get(context_).Flush(profiler);
}

double ScanProgress(duckdb::ClientContext& /*context*/, const duckdb::FunctionData* /*binding*/,
                    const duckdb::GlobalTableFunctionState* state) {
  return std::min(100 * state->Cast<ScanState>().scan.progress(), 100.0);
}

}  // namespace beacon
