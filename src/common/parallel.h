#pragma once

#include <cstddef>
#include <functional>

namespace beacon {

// Calls the work for 0 to count - 1, on whichever threads its maker has, and passes on the first exception.
using ParallelFor = std::function<void(size_t count, const std::function<void(size_t)>& work)>;

inline void ForEachInTurn(size_t count, const std::function<void(size_t)>& work) {
  for (size_t i = 0; i < count; ++i) work(i);
}

}  // namespace beacon
