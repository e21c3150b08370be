#pragma once

#include <mutex>
#include <vector>

#include "array/read_context.h"
#include "scan/runtime.h"
#include "scan/tile.h"

namespace beacon {

class Collection;

// A reader's `nearest`. A file that covers the place gives its nearest cell; if none does, those that come closest.
// Thread-safe.
class NearestCells {
 public:
  explicit NearestCells(const Collection& collection) : collection_(collection) {}

  // False if the file has no part in the answer.
  bool Narrow(FileScan& file, ReadContext& reading, Runtime& runtime);

 private:
  void CompareFiles(Runtime& runtime);

  const Collection& collection_;
  std::mutex mutex_;
  std::vector<bool> is_chosen_;  // By file. Empty until one is met that does not cover the place.
};

}  // namespace beacon
