#include "storage/modules/buckets/connections.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "common/io_threads.h"

namespace beacon::buckets {
namespace {

class Connections {
 public:
  Connections() {
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(2 * kIoThreads));
    std::thread([this] { Run(); }).detach();
  }

  CURLcode Perform(CURL* handle, const CheckCancelled& check) {
    constexpr std::chrono::milliseconds kBetweenChecks(20);
    Transfer transfer;
    std::exception_ptr cancellation;
    std::unique_lock lock(mutex_);
    transfers_.emplace(handle, &transfer);
    Wake();
    while (!transfer.has_ended.wait_for(lock, kBetweenChecks, [&] { return transfer.stage == Stage::kEnded; })) {
      try {
        check();
      } catch (...) {
        cancellation = std::current_exception();
        transfer.stage = Stage::kCancelled;
        Wake();
      }
    }
    if (cancellation) std::rethrow_exception(cancellation);
    return transfer.result;
  }

 private:
  enum class Stage : uint8_t { kNew, kRunning, kCancelled, kEnded };
  struct Transfer {
    Stage stage = Stage::kNew;
    CURLcode result = CURLE_OK;
    std::condition_variable has_ended;
  };

  void Wake() {
    has_transfers_.notify_one();
    curl_multi_wakeup(multi_);
  }

  void End(CURL* handle, CURLcode result) {
    curl_multi_remove_handle(multi_, handle);
    Transfer& transfer = *transfers_.extract(handle).mapped();
    transfer.stage = Stage::kEnded;
    transfer.result = result;
    transfer.has_ended.notify_one();
  }

  // While there is no transfer it is outside libcurl, whose libraries can then be shut down.
  [[noreturn]] void Run() {
    constexpr int kPollMilliseconds = 1000;
    for (std::unique_lock lock(mutex_);;) {
      has_transfers_.wait(lock, [&] { return !transfers_.empty(); });
      for (auto next = transfers_.begin(); next != transfers_.end();) {
        const auto [handle, transfer] = *next++;
        if (transfer->stage == Stage::kNew) {
          transfer->stage = Stage::kRunning;
          if (curl_multi_add_handle(multi_, handle) != CURLM_OK) End(handle, CURLE_FAILED_INIT);
        } else if (transfer->stage == Stage::kCancelled) {
          End(handle, CURLE_ABORTED_BY_CALLBACK);
        }
      }
      if (transfers_.empty()) continue;
      lock.unlock();
      int count = 0;
      curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, nullptr);
      curl_multi_perform(multi_, &count);
      lock.lock();
      while (const CURLMsg* message = curl_multi_info_read(multi_, &count))
        End(message->easy_handle, message->data.result);
    }
  }

  CURLM* multi_ = curl_multi_init();
  std::mutex mutex_;
  std::condition_variable has_transfers_;
  std::map<CURL*, Transfer*> transfers_;
};

}  // namespace

CURLcode Perform(CURL* transfer, const CheckCancelled& check) {
  static Connections& connections = *new Connections;  // Its thread never ends.
  return connections.Perform(transfer, check);
}

}  // namespace beacon::buckets
