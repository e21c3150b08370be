#include "server/dispatcher.h"

#include <algorithm>

#include "server/query.h"

namespace beacon::server {
namespace {

constexpr std::chrono::milliseconds kBetweenChecks(25);

}  // namespace

Dispatcher::Dispatcher(const Limits& limits)
    : limits_(limits), watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void Dispatcher::Enter(Query& query) {
  std::unique_lock lock(mutex_);
  if (is_closed_) throw Busy("the server is stopping");
  if (entries_.size() >= limits_.running_queries + limits_.queued_queries)
    throw Busy("the server is busy with {} queries; try again later", entries_.size());
  const auto entry = entries_.emplace(entries_.end(), &query);
  entry->is_running = running_ < limits_.running_queries;
  running_ += entry->is_running ? 1 : 0;
  while (!entry->is_running && !query.is_stopped()) entry->has_turn.wait_for(lock, kBetweenChecks);
  if (entry->is_running) return;
  Remove(entry);
  throw Cancelled();
}

void Dispatcher::Remove(std::list<Entry>::iterator entry) {
  const auto next = std::ranges::find(entries_, false, &Entry::is_running);
  if (entry->is_running && next != entries_.end()) {
    next->is_running = true;
    next->has_turn.notify_one();
  } else if (entry->is_running) {
    --running_;
  }
  entries_.erase(entry);
  if (is_closed_ && entries_.empty()) is_empty_.notify_all();
}

void Dispatcher::Leave(Query& query) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = std::ranges::find(entries_, &query, &Entry::query); entry != entries_.end()) Remove(entry);
}

bool Dispatcher::Cancel(const std::string& id, const Principal& principal) {
  const std::scoped_lock lock(mutex_);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& other) {
    return other.query->id() == id && (principal.is_admin || principal == other.query->principal());
  });
  if (entry != entries_.end()) entry->query->Stop(Cancelled().what());
  return entry != entries_.end();
}

Json Dispatcher::List(const std::function<bool(const Query&)>& is_wanted) const {
  const std::scoped_lock lock(mutex_);
  Json states = Json::array();
  for (const Entry& entry : entries_) {
    if (is_wanted(*entry.query)) states.push_back(entry.query->State(entry.is_running));
  }
  return states;
}

void Dispatcher::Close(std::chrono::seconds grace) {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  is_empty_.wait_for(lock, grace, [&] { return entries_.empty(); });
  for (const Entry& entry : entries_) entry.query->Stop("the server is stopping");
  // For their errors to be sent.
  is_empty_.wait_for(lock, std::chrono::seconds(1), [&] { return entries_.empty(); });
}

void Dispatcher::Watch(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
    is_empty_.wait_for(lock, stop, kBetweenChecks, [] { return false; });
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      entry->query->CheckLimits(limits_);
      if (entry->query->is_stopped() && entry->query->CloseIfIdle()) Remove(entry);
    }
  }
}

size_t Dispatcher::running() const {
  const std::scoped_lock lock(mutex_);
  return running_;
}

size_t Dispatcher::queued() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size() - running_;
}

}  // namespace beacon::server
