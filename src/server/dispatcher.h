#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include <functional>
#include "common/error.h"
#include "server/json.h"
#include "server/settings.h"

namespace beacon::server {

class Query;

// The server cannot take a query now.
class Busy : public Error {
  using Error::Error;
};

// Lets queries run in turn, and stops those that have run too long or lost their client. Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(const Limits& limits);

  // Waits for the query's turn. If it throws, the query has left again.
  void Enter(Query& query);
  // Does nothing if it has left.
  void Leave(Query& query);

  // False if that principal has no such query.
  bool Cancel(const std::string& id, const Principal& principal);

  // An array of the states of those that `is_wanted`.
  Json List(const std::function<bool(const Query&)>& is_wanted) const;

  // Refuses new queries, and stops those that have not ended after `grace`.
  void Close(std::chrono::seconds grace);

  size_t running() const;
  size_t queued() const;

 private:
  struct Entry {
    Query* query;
    bool is_running = false;
    std::condition_variable has_turn;
  };

  void Watch(const std::stop_token& stop);
  void Remove(std::list<Entry>::iterator entry);

  const Limits& limits_;
  mutable std::mutex mutex_;
  std::condition_variable_any is_empty_;
  std::list<Entry> entries_;  // In the order of their arrival, so the running ones are first.
  size_t running_ = 0;
  bool is_closed_ = false;
  std::jthread watcher_;
};

}  // namespace beacon::server
