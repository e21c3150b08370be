#include "sql/output/piece_queue.h"

#include <utility>

namespace beacon {

bool PieceQueue::Admit(uint64_t batch, const duckdb::InterruptState& task) {
  const std::scoped_lock lock(mutex_);
  // The oldest batch never waits for later ones, which cannot leave before it.
  if (ready_bytes_ + (batch > oldest_batch_ ? early_bytes_ : 0) < budget_) return true;
  waiting_tasks_.push_back(task);
  return false;
}

void PieceQueue::Push(uint64_t batch, Piece piece) {
  const std::scoped_lock lock(mutex_);
  if (batch > oldest_batch_) {
    early_bytes_ += piece.bytes;
    early_.emplace(batch, std::move(piece));
    return;
  }
  ready_bytes_ += piece.bytes;
  ready_.push_back(std::move(piece));
  became_ready_.notify_one();
}

void PieceQueue::AdvanceTo(uint64_t batch) {
  std::unique_lock lock(mutex_);
  if (batch <= oldest_batch_) return;
  oldest_batch_ = batch;
  while (!early_.empty() && early_.begin()->first <= batch) {
    ready_.push_back(std::move(early_.extract(early_.begin()).mapped()));
    early_bytes_ -= ready_.back().bytes;
    ready_bytes_ += ready_.back().bytes;
  }
  became_ready_.notify_one();
  WakeTasks(std::move(lock));
}

std::optional<Piece> PieceQueue::Pop() {
  std::unique_lock lock(mutex_);
  if (ready_.empty()) return std::nullopt;
  Piece piece = std::move(ready_.front());
  ready_.pop_front();
  ready_bytes_ -= piece.bytes;
  if (ready_bytes_ <= budget_ / 2) WakeTasks(std::move(lock));
  return piece;
}

void PieceQueue::Wait(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  became_ready_.wait_for(lock, timeout, [&] { return !ready_.empty(); });
}

void PieceQueue::WakeTasks(std::unique_lock<std::mutex> lock) {
  const std::vector<duckdb::InterruptState> tasks = std::exchange(waiting_tasks_, {});
  lock.unlock();
  for (const duckdb::InterruptState& task : tasks) task.Callback();
}

}  // namespace beacon
