#include "scan/runtime.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace beacon {

void ForEachParallel(Runtime& runtime, size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex failing;
  runtime.RunParallel(std::min(count, runtime.threads()), [&] {
    for (size_t i = next++; i < first_failed; i = next++) {
      try {
        runtime.CheckCancelled();
        work(i);
      } catch (...) {
        const std::scoped_lock lock(failing);
        if (i < first_failed) {
          first_failed = i;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

ParallelFor ParallelOn(Runtime& runtime) {
  return [&runtime](size_t count, const std::function<void(size_t)>& work) { ForEachParallel(runtime, count, work); };
}

}  // namespace beacon
