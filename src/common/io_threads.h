#pragma once

#include <cstddef>
#include <functional>

// Threads for work that mostly waits for a network. There are many, however few the cores; idle ones end.
namespace beacon {

inline constexpr size_t kIoThreads = 64;

// Tasks start in order. What they throw is dropped.
void PostToIoThreads(std::function<void()> task);

// Waits a moment for the tasks that nobody waits for. One that ran on while the process ends would find the statics
// gone.
void LetIoThreadsSettle();

// A ParallelFor. The caller works too, so it may be one of those threads. Of the calls that throw, the first in order
// is thrown again.
void ForEachOnIoThreads(size_t count, const std::function<void(size_t)>& work);

}  // namespace beacon
