#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/store.h"

namespace beacon {

// The files that one statement writes and removes. None of that happens unless all of it has been prepared.
// Thread-safe.
class StagedWrites {
 public:
  // Returns where on the local disk to write what is to be at `path`.
  std::string Write(std::shared_ptr<const Store> store, const std::string& path);
  void Remove(std::shared_ptr<const Store> store, const std::string& path);

  // Removals come last.
  void Publish();
  void Discard();

 private:
  struct Change {
    std::shared_ptr<const Store> store;
    std::unique_ptr<Draft> draft;  // Null for a removal.
  };

  std::mutex mutex_;
  std::map<std::string, Change> changes_;
};

}  // namespace beacon
