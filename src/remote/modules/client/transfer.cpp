#include "remote/modules/client/transfer.h"

#include <arrow/c/bridge.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>

#include <thread>

#include "common/arrow_batch.h"
#include "common/arrow_status.h"
#include "common/text.h"
#include "sql/output/result_metadata.h"

namespace beacon::client {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kBytesAhead = 16 << 20;

// Arrow's own export would put the name of a status before each message.
struct Reader {
  template <typename Work>
  static int Do(ArrowArrayStream* stream, Work work) {
    auto& reader = *static_cast<Reader*>(stream->private_data);
    try {
      Check(work(*reader.transfer));
      return 0;
    } catch (const std::exception& error) {
      reader.error = error.what();
      return EIO;
    }
  }

  std::shared_ptr<Transfer> transfer;
  std::string error;
};

int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  return Reader::Do(stream, [&](Transfer& transfer) { return arrow::ExportSchema(*transfer.Schema(), out); });
}

int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
  *out = {};
  return Reader::Do(stream, [&](Transfer& transfer) {
    const auto batch = transfer.Next();
    return batch ? arrow::ExportRecordBatch(*batch, out) : arrow::Status::OK();
  });
}

const char* GetLastError(ArrowArrayStream* stream) { return static_cast<Reader*>(stream->private_data)->error.c_str(); }

void Release(ArrowArrayStream* stream) {
  const std::unique_ptr<Reader> reader(static_cast<Reader*>(stream->private_data));
  reader->transfer->Abandon();
  stream->release = nullptr;
}

}  // namespace

Transfer::Transfer(const ServerAddress& address, RemoteRequest request)
    : server_(address.Name()), patience_(address.patience), request_(std::move(request)) {}

Channel::AwaitRows Transfer::Start(const ServerAddress& address, RemoteRequest request,
                                   std::function<void(Transfer&)> fetch, ArrowArrayStream& out) {
  auto transfer = std::make_shared<Transfer>(address, std::move(request));
  // Nobody waits for it: a server that hangs must not hang its client.
  std::thread([transfer, fetch = std::move(fetch)]() mutable {
    std::string error;
    try {
      std::exchange(fetch, nullptr)(*transfer);
    } catch (const std::exception& cause) {
      error = std::format("{}: {}", transfer->server_, cause.what());
    }
    const std::scoped_lock lock(transfer->mutex_);
    transfer->error_ = error.empty() && !transfer->schema_ ? transfer->server_ + ": the answer is empty" : error;
    transfer->stop_ = nullptr;
    transfer->has_ended_ = true;
    transfer->has_changed_.notify_all();
  }).detach();
  out = {GetSchema, GetNext, GetLastError, Release, new Reader{transfer}};
  return [transfer](std::chrono::milliseconds time) {
    std::unique_lock lock(transfer->mutex_);
    return transfer->has_changed_.wait_for(lock, time, [&] {
      return transfer->has_ended_ || !transfer->batches_.empty();
    }) || (transfer->patience_.count() > 0 && Clock::now() > transfer->last_move_ + transfer->patience_);
  };
}

void Transfer::SetSchema(std::shared_ptr<arrow::Schema> schema) {
  const std::scoped_lock lock(mutex_);
  if (schema_ && !schema_->Equals(*schema)) throw Error("the parts of the answer have different columns");
  schema_ = std::move(schema);
  has_changed_.notify_all();
}

void Transfer::Push(std::shared_ptr<arrow::RecordBatch> batch) {
  batch = CheckedBatch(batch);
  const int64_t bytes = arrow::util::TotalBufferSize(*batch) + 1;
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return bytes_ < kBytesAhead || is_abandoned_; });
  if (is_abandoned_) throw Error("nobody reads the answer");
  bytes_ += bytes;
  batches_.emplace_back(std::move(batch), bytes);
  has_changed_.notify_all();
}

void Transfer::WhenAbandoned(std::function<void()> stop) {
  const std::scoped_lock lock(mutex_);
  if (is_abandoned_) throw Error("nobody reads the answer");
  stop_ = std::move(stop);
}

void Transfer::Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready) {
  constexpr std::chrono::milliseconds kBetweenChecks(10);
  while (!has_ended_ && !is_ready()) {
    if (request_.is_cancelled && request_.is_cancelled()) throw Error("the query was cancelled");
    if (patience_.count() > 0 && Clock::now() > last_move_ + patience_)
      throw Error("{}: no answer within {} seconds", server_, patience_.count());
    has_changed_.wait_for(lock, kBetweenChecks);
  }
  if (!is_ready() && !error_.empty()) throw Error("{}", error_);
}

std::shared_ptr<arrow::Schema> Transfer::Schema() {
  std::unique_lock lock(mutex_);
  Await(lock, [&] { return schema_ != nullptr; });
  const std::string notices = schema_->metadata() ? schema_->metadata()->Get(kNoticesKey).ValueOr("") : "";
  for (const std::string_view notice : Split(notices, "\n")) {
    if (request_.on_notice) request_.on_notice(std::string(notice));
  }
  return schema_;
}

std::shared_ptr<arrow::RecordBatch> Transfer::Next() {
  std::unique_lock lock(mutex_);
  Await(lock, [&] { return !batches_.empty(); });
  if (batches_.empty()) return nullptr;
  auto [batch, bytes] = std::move(batches_.front());
  batches_.pop_front();
  bytes_ -= bytes;
  last_move_ = Clock::now();
  has_changed_.notify_all();
  return batch;
}

void Transfer::Abandon() {
  std::unique_lock lock(mutex_);
  is_abandoned_ = true;
  has_changed_.notify_all();
  const std::function<void()> stop = std::exchange(stop_, nullptr);
  lock.unlock();
  if (stop) stop();
  // So that a process seldom ends with the thread at work.
  lock.lock();
  has_changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return has_ended_; });
}

}  // namespace beacon::client

void BeaconOpenChannel(const beacon::ServerAddress& address, beacon::Protocol protocol,
                       std::shared_ptr<beacon::Channel>& out) {
  out = (protocol == beacon::Protocol::kHttp ? beacon::client::MakeHttpChannel
                                             : beacon::client::MakeFlightChannel)(address);
}
