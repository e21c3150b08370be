#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "auth/rights.h"
#include "server/json.h"

namespace beacon::server {

// Counts for Prometheus, and the records of the last queries. Thread-safe.
class Metrics {
 public:
  static constexpr size_t kKeptRecords = 1000;

  // `series` is a name with any labels, and holds nothing that a client chose.
  void Add(const std::string& series, uint64_t amount = 1);

  void AddQuery(const std::string& id, const Principal& principal, std::chrono::duration<double> time,
                std::string record);

  // In JSON. Only for who ran the query, and the admin.
  std::optional<std::string> RecordOf(const std::string& id, const Principal& principal) const;

  std::string ToPrometheus(size_t running, size_t queued) const;

 private:
  struct Record {
    std::string id;
    Principal principal;
    std::string json;
  };

  mutable std::mutex mutex_;
  std::map<std::string, uint64_t> counts_{{"beacon_result_rows_total", 0},
                                          {"beacon_result_bytes_total", 0},
                                          {"beacon_read_bytes_total", 0},
                                          {"beacon_failed_logins_total", 0}};
  std::map<double, uint64_t> queries_within_{{0.001, 0}, {0.01, 0}, {0.1, 0}, {1, 0}, {10, 0}, {100, 0}};
  uint64_t queries_ = 0;
  double seconds_ = 0;
  std::deque<Record> records_;
};

}  // namespace beacon::server
