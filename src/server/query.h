#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/services.h"

namespace beacon::server {

struct Caller {
  const char* protocol;
  Principal principal;
  std::string address;
  std::function<bool()> is_gone;  // Called from another thread, while the Query lives.
  std::string route;
  bool wants_exact_types = false;
  std::string watch_name;
};

class TimedOut : public Error {
  using Error::Error;
};

struct Described {
  std::shared_ptr<arrow::Schema> result;  // Null if only running it would tell.
  std::shared_ptr<arrow::Schema> placeholders;
};

// The work for one request: a session of its own, a turn to run, and at its end a record. For one thread at a time.
class Query {
 public:
  // Waits for its turn.
  Query(Services& services, Caller caller, std::string sql, std::string id = NewId());
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  static std::string NewId();

  const std::string& id() const { return id_; }
  const Principal& principal() const { return caller_.principal; }
  const std::vector<std::string>& notices() const { return notices_; }

  // Each runs the SQL in its own way. `parameters` may be null.
  Described Describe(const std::shared_ptr<arrow::Table>& parameters = nullptr);
  int64_t Execute(const std::shared_ptr<arrow::Table>& parameters = nullptr);
  // Up to the first rows, for Next.
  std::shared_ptr<arrow::Schema> StartArrow(const std::shared_ptr<arrow::Table>& parameters = nullptr);
  // Up to the first rows, for WriteText.
  void StartText(TextFormat format);
  // `target.path` is set to a file in a folder that is removed with the query.
  void ToFile(OutputTarget& target, const std::string& name);
  // An array of objects.
  Json ToJson();

  // Null at the end.
  std::shared_ptr<arrow::RecordBatch> Next();
  void WriteText(const std::function<void(std::string_view)>& write);

  // Makes the record, and frees the turn for another query. For what is left to send; the destructor does it too.
  void Finish();

  // For the Dispatcher, on any thread.
  void Stop(const std::string& reason, bool is_late = false);
  bool is_stopped() const { return is_stopped_; }
  bool IsWatchedAs(const std::string& name) const { return name == caller_.watch_name; }
  Json State(bool is_running) const;
  void CheckLimits(const Limits& limits);
  // A thread that is stuck in sending to its client holds on to nothing then.
  bool CloseIfIdle();

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Work>
  auto Run(const Work& work);
  Observer NewObserver();
  std::string ShownSql() const;
  void Record();

  Services& services_;
  Caller caller_;
  std::string sql_;
  std::string id_;
  Clock::time_point start_ = Clock::now();
  std::shared_ptr<ReadLog> reads_ = std::make_shared<ReadLog>();
  std::vector<std::string> notices_;
  std::vector<std::string> units_;
  std::atomic<double> progress_ = -1;
  Session session_;
  std::string folder_;
  std::atomic<bool> has_folder_ = false;

  std::mutex working_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  std::function<void(TextSink&)> text_;
  std::atomic<Clock::time_point> idle_since_{Clock::time_point::max()};
  uint64_t bytes_ = 0;
  bool has_rows_left_ = false;
  bool has_result_ = false;
  bool has_finished_ = false;
  std::string error_;

  std::atomic<bool> is_stopped_ = false;
  std::string stop_reason_;  // These two are set before is_stopped_, and once.
  bool is_late_ = false;
};

}  // namespace beacon::server
