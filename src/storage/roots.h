#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/store.h"

namespace beacon {

// What an engine's paths lead to.
struct Roots {
  std::shared_ptr<const Store> local;
  std::string url;           // Where relative paths start, unless it is empty.
  uint64_t cache_bytes = 0;  // Of fetched ranges, for each statement.
};

}  // namespace beacon
