#include "scan/runtime.h"

#include <algorithm>

#include "common/parallel_loop.h"

namespace beacon {

void ForEachParallel(Runtime& runtime, size_t count, const std::function<void(size_t)>& work) {
  const std::function<void(size_t)> checked = [&](size_t i) {
    runtime.CheckCancelled();
    work(i);
  };
  ParallelLoop loop(count, checked);
  runtime.RunParallel(std::min(count, runtime.threads()), [&] { loop.Join(); });
  loop.ThrowFailure();
}

ParallelFor ParallelOn(Runtime& runtime) {
  return [&runtime](size_t count, const std::function<void(size_t)>& work) { ForEachParallel(runtime, count, work); };
}

}  // namespace beacon
