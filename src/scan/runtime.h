#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "common/parallel.h"

namespace beacon {

// What the SQL engine lends to a scan. Thread-safe.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual size_t threads() const = 0;
  virtual uint64_t memory_limit() const = 0;

  // Runs `work` on up to `copies` threads at once and waits for them. It must not throw.
  virtual void RunParallel(size_t copies, const std::function<void()>& work) = 0;

  // Throws if the statement was cancelled.
  virtual void CheckCancelled() const = 0;

  // Counts memory against the limit. Throws if it does not fit.
  virtual void Reserve(uint64_t bytes) = 0;
  virtual void Release(uint64_t bytes) = 0;

  virtual void Notify(const std::string& notice) = 0;
};

// Calls `work` for 0 to count - 1 in parallel. Of those that throw, the first in that order is thrown again.
void ForEachParallel(Runtime& runtime, size_t count, const std::function<void(size_t)>& work);

// ForEachParallel, for code that knows no Runtime.
ParallelFor ParallelOn(Runtime& runtime);

// The most memory that its holder has needed so far.
class Reservation {
 public:
  explicit Reservation(Runtime& runtime) : runtime_(runtime) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { runtime_.Release(bytes_); }

  void GrowTo(uint64_t bytes) {
    if (bytes <= bytes_) return;
    runtime_.Reserve(bytes - bytes_);
    bytes_ = bytes;
  }

 private:
  Runtime& runtime_;
  uint64_t bytes_ = 0;
};

}  // namespace beacon
