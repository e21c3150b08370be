#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>

#include "storage/remote/bucket.h"

namespace beacon {

// The requests of one statement, which all end with it. Thread-safe.
class Requests {
 public:
  // `is_cancelled` must last until Close.
  explicit Requests(const std::atomic<bool>& is_cancelled) : is_cancelled_(is_cancelled) {}

  template <typename Request>
  auto Run(Request&& request) {
    const std::shared_lock lock(running_);
    // Not an Error, which a query may be told to skip.
    const CheckCancelled check = [this] {
      if (is_closed_ || is_cancelled_) throw std::runtime_error("the statement was cancelled");
    };
    check();
    return std::forward<Request>(request)(check);
  }

  // Ends those that are running, and refuses more.
  void Close() {
    is_closed_ = true;
    const std::scoped_lock lock(running_);
  }

 private:
  const std::atomic<bool>& is_cancelled_;
  std::atomic<bool> is_closed_ = false;
  std::shared_mutex running_;
};

// An object or a folder, and how to ask for it.
struct RemotePlace {
  std::shared_ptr<Requests> requests;
  std::shared_ptr<Bucket> bucket;
  std::string key;
  std::string url;  // Without credentials.
  bool is_web = false;
};

}  // namespace beacon
