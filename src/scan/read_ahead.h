#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "scan/collection.h"
#include "scan/request.h"
#include "scan/tile.h"

namespace beacon {

// Has the I/O threads fetch what a scan of remote files will read next. No answer depends on it. Thread-safe.
class ReadAhead {
 public:
  ReadAhead(std::shared_ptr<const Collection> collection, const ScanRequest& request, uint64_t memory_limit);

  // Fetches the headers and coordinates of the wanted files from this one on.
  void ReachFile(size_t number, const std::function<bool(size_t)>& is_wanted);

  // The tiles of `cut`, in its order, some time after their bytes have been asked for.
  std::optional<Tile> Next(const std::function<std::optional<Tile>()>& cut);

 private:
  struct Upcoming {
    Tile tile;
    uint64_t bytes = 0;
  };

  void FetchFile(size_t number) const;
  void Refill(const std::function<std::optional<Tile>()>& cut, std::unique_lock<std::mutex>& lock);

  std::shared_ptr<const Collection> collection_;
  std::shared_ptr<const Source> source_;  // For tasks, which may outlast the collection.
  std::vector<std::string> columns_;

  std::mutex files_mutex_;
  std::deque<size_t> files_ahead_;
  size_t next_file_ = 0;

  std::mutex tiles_mutex_;
  std::condition_variable is_refilled_;
  std::deque<Upcoming> upcoming_;
  uint64_t upcoming_bytes_ = 0;
  uint64_t largest_window_;
  uint64_t window_;  // It grows, so that a LIMIT fetches little.
  bool is_refilling_ = false;
  bool has_cut_all_ = false;
  std::exception_ptr failure_;  // It is due after the tiles before it.
};

// Whether any of the source's paths is.
bool IsRemote(const Source& source);

// For work on each file of a source, which for remote files is mostly waiting.
ParallelFor ParallelOnFiles(bool are_remote, Runtime& runtime);

}  // namespace beacon
