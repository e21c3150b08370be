#include "sql/arrays/scan_state.h"

#include <chrono>
#include <thread>

#include "duckdb/execution/physical_operator.hpp"
#include "duckdb/main/query_profiler.hpp"
#include "duckdb/parallel/thread_context.hpp"

namespace beacon {

ScanThread::ScanThread(duckdb::ClientContext& client, ScanState& state, duckdb::ThreadContext* thread,
                       duckdb::optional_ptr<const duckdb::PhysicalOperator> op)
    : reader(client, state.plan, state.scan, state.runtime), state_(state), op_(op) {
  if (thread == nullptr || !duckdb::QueryProfiler::Get(client).IsEnabled()) return;
  profiler_ = &thread->profiler;
  is_reading_ = true;
  ++state_.reading_threads;
}

// DuckDB asks a source for such figures only if it runs to its end, which a LIMIT prevents, so they are kept current.
void ScanThread::UpdateProfile(bool has_read_all) {
  if (!is_reading_) return;
  const bool has_news = reader.ReportCounts() || profiled_tile_ != reader.rows().tile_serial();
  profiled_tile_ = reader.rows().tile_serial();
  if (has_read_all) {
    // The profile shows the figures of whichever thread reports last, so each gives the others time to finish.
    // The wait is bounded, because one that a LIMIT has stopped never says so.
    constexpr int kMostMilliseconds = 100;
    is_reading_ = false;
    --state_.reading_threads;
    for (int waited = 0; state_.reading_threads != 0 && waited < 10 * kMostMilliseconds; ++waited) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  } else if (!has_news) {
    return;
  }
  const ScanCounts counts = state_.scan.counts();
  auto& info = profiler_->GetOperatorInfo(*op_).extra_info;
  info["Files read"] = std::to_string(counts.files_read);
  info["Files skipped"] = std::to_string(counts.files_skipped);
  info["Chunks read"] = std::to_string(counts.chunks_read);
  info["Chunks skipped"] = std::to_string(counts.chunks_skipped);
  info["Bytes read"] = std::to_string(counts.bytes_read);
  info["Bytes skipped"] = std::to_string(counts.bytes_skipped);
}

double ScanProgress(duckdb::ClientContext& /*context*/, const duckdb::FunctionData* /*binding*/,
                    const duckdb::GlobalTableFunctionState* state) {
  return std::min(100 * state->Cast<ScanState>().scan.progress(), 100.0);
}

}  // namespace beacon
