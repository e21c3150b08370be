#include "server/metrics.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <fstream>

namespace beacon::server {
namespace {

uint64_t ResidentBytes() {
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Metrics::Add(const std::string& series, uint64_t amount) {
  const std::scoped_lock lock(mutex_);
  counts_[series] += amount;
}

void Metrics::AddQuery(const std::string& id, const Principal& principal, std::chrono::duration<double> time,
                       std::string record) {
  const std::scoped_lock lock(mutex_);
  ++queries_;
  seconds_ += time.count();
  for (auto& [bound, count] : queries_within_) count += time.count() <= bound ? 1 : 0;
  records_.push_back({id, principal, std::move(record)});
  if (records_.size() > kKeptRecords) records_.pop_front();
}

std::optional<std::string> Metrics::RecordOf(const std::string& id, const Principal& principal) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(records_, id, &Record::id);
  if (found == records_.end() || !(principal.is_admin || principal == found->principal)) return std::nullopt;
  return found->json;
}

std::string Metrics::ToPrometheus(size_t running, size_t queued) const {
  std::string text;
  const auto gauge = [&](const char* name, uint64_t value) {
    text += std::format("# TYPE {0} gauge\n{0} {1}\n", name, value);
  };
  gauge("beacon_running_queries", running);
  gauge("beacon_queued_queries", queued);
  gauge("process_resident_memory_bytes", ResidentBytes());
  const std::scoped_lock lock(mutex_);
  std::string last_name;
  for (const auto& [series, count] : counts_) {
    const std::string name = series.substr(0, series.find('{'));
    if (std::exchange(last_name, name) != name) text += std::format("# TYPE {} counter\n", name);
    text += std::format("{} {}\n", series, count);
  }
  constexpr std::string_view kTime = "beacon_query_duration_seconds";
  text += std::format("# TYPE {} histogram\n", kTime);
  for (const auto& [bound, count] : queries_within_)
    text += std::format("{}_bucket{{le=\"{}\"}} {}\n", kTime, bound, count);
  return text + std::format("{0}_bucket{{le=\"+Inf\"}} {1}\n{0}_sum {2}\n{0}_count {1}\n", kTime, queries_, seconds_);
}

}  // namespace beacon::server
