#pragma once

#include <exception>
#include <mutex>
#include <optional>

namespace beacon {

// A value, or a failure, that the first thread to want it works out while the others wait.
template <typename T>
class Once {
 public:
  template <typename Make>
  const T& Get(Make&& make) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      if (!value_) value_.emplace(std::forward<Make>(make)());
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
  std::exception_ptr failure_;
};

}  // namespace beacon
