#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>

namespace beacon {

// Calls `work` for 0 to count - 1 on the threads that join it, up to the first call in that order that throws.
class ParallelLoop {
 public:
  ParallelLoop(size_t count, const std::function<void(size_t)>& work) : work_(work), end_(count) {}

  void Join() noexcept {
    for (size_t i = next_++; i < end_; i = next_++) {
      try {
        work_(i);
      } catch (...) {
        const std::scoped_lock lock(failing_);
        if (i < end_) {
          end_ = i;
          failure_ = std::current_exception();
        }
      }
    }
  }

  // Once all threads have left.
  void ThrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::function<void(size_t)>& work_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> end_;
  std::mutex failing_;
  std::exception_ptr failure_;
};

}  // namespace beacon
