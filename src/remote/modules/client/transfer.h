#pragma once

#include <arrow/record_batch.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "remote/channel.h"

namespace beacon::client {

// One answer, on its way from the thread that fetches it to the one that reads it.
class Transfer {
 public:
  // Runs `fetch` on a new thread. What that throws becomes the stream's error.
  static Channel::AwaitRows Start(const ServerAddress& address, RemoteRequest request,
                                  std::function<void(Transfer&)> fetch, ArrowArrayStream& out);

  Transfer(const ServerAddress& address, RemoteRequest request);

  const RemoteRequest& request() const { return request_; }

  // For the fetcher. These throw once the reader has gone; Push also waits for room.
  void SetSchema(std::shared_ptr<arrow::Schema> schema);
  void Push(std::shared_ptr<arrow::RecordBatch> batch);
  // `stop` is to end what the fetcher waits for.
  void WhenAbandoned(std::function<void()> stop);
  bool is_abandoned() const { return is_abandoned_; }

  // For the reader. They throw what the fetcher threw.
  std::shared_ptr<arrow::Schema> Schema();
  // Null at the end.
  std::shared_ptr<arrow::RecordBatch> Next();
  void Abandon();

 private:
  void Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready);

  std::string server_;
  std::chrono::seconds patience_;
  RemoteRequest request_;
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::shared_ptr<arrow::Schema> schema_;
  std::deque<std::pair<std::shared_ptr<arrow::RecordBatch>, int64_t>> batches_;  // With their bytes.
  int64_t bytes_ = 0;
  std::chrono::steady_clock::time_point last_move_ = std::chrono::steady_clock::now();
  std::function<void()> stop_;
  std::string error_;
  bool has_ended_ = false;
  std::atomic<bool> is_abandoned_ = false;
};

std::shared_ptr<Channel> MakeFlightChannel(const ServerAddress& address);
std::shared_ptr<Channel> MakeHttpChannel(const ServerAddress& address);

}  // namespace beacon::client
