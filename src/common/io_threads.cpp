#include "common/io_threads.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "common/parallel_loop.h"

namespace beacon {
namespace {

class Pool {
 public:
  static Pool& Instance() {
    static Pool& pool = *new Pool;  // Its threads may outlast the statics.
    return pool;
  }

  void Settle() {
    std::unique_lock lock(mutex_);
    is_settled_.wait_for(lock, std::chrono::seconds(1), [&] { return tasks_.empty() && idle_ == threads_; });
  }

  void Post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_ && threads_ < kIoThreads) {
      std::thread([this] { Work(); }).detach();
      ++threads_;
    }
    has_task_.notify_one();
  }

 private:
  void Work() {
    constexpr std::chrono::seconds kPatience(10);
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      if (idle_ == threads_) is_settled_.notify_all();
      has_task_.wait_for(lock, kPatience, [&] { return !tasks_.empty(); });
      --idle_;
      if (tasks_.empty()) {
        --threads_;
        return;
      }
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      try {
        task();
      } catch (...) {  // NOLINT(bugprone-empty-catch): nobody waits for it.
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable is_settled_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

void PostToIoThreads(std::function<void()> task) { Pool::Instance().Post(std::move(task)); }

void LetIoThreadsSettle() { Pool::Instance().Settle(); }

void ForEachOnIoThreads(size_t count, const std::function<void(size_t)>& work) {
  // A helper that starts late finds the loop at its end, and never touches `work`.
  struct Shared {
    Shared(size_t count, const std::function<void(size_t)>& work) : loop(count, work) {}

    ParallelLoop loop;
    std::shared_mutex helping;
  };
  const auto shared = std::make_shared<Shared>(count, work);
  for (size_t helper = 1; helper < std::min(count, kIoThreads); ++helper) {
    PostToIoThreads([shared] {
      const std::shared_lock lock(shared->helping);
      shared->loop.Join();
    });
  }
  shared->loop.Join();
  const std::scoped_lock lock(shared->helping);
  shared->loop.ThrowFailure();
}

}  // namespace beacon
