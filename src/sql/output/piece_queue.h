#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "duckdb/parallel/interrupt.hpp"
#include "sql/output/encoder.h"

namespace beacon {

// Hands the pieces that many threads encode to one reader, in the order of their batch numbers. Thread-safe.
class PieceQueue {
 public:
  // Holds at most about twice `budget` bytes: one budget ahead of the oldest batch, and one that is ready.
  explicit PieceQueue(size_t budget) : budget_(budget) {}

  // Whether there is room for more of `batch`. If not, `task` is woken when there may be.
  bool Admit(uint64_t batch, const duckdb::InterruptState& task);

  void Push(uint64_t batch, Piece piece);

  // Says that every batch before `batch` is complete.
  void AdvanceTo(uint64_t batch);

  std::optional<Piece> Pop();

  // Returns when a piece is ready, or after `timeout`.
  void Wait(std::chrono::microseconds timeout);

 private:
  void WakeTasks(std::unique_lock<std::mutex> lock);

  size_t budget_;
  std::mutex mutex_;
  std::condition_variable became_ready_;
  uint64_t oldest_batch_ = 0;
  std::deque<Piece> ready_;
  std::multimap<uint64_t, Piece> early_;
  size_t ready_bytes_ = 0;
  size_t early_bytes_ = 0;
  std::vector<duckdb::InterruptState> waiting_tasks_;
};

}  // namespace beacon
