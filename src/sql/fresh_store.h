#pragma once

#include <functional>
#include <memory>

#include "duckdb/main/client_context_state.hpp"
#include "storage/store.h"

namespace beacon {

// For a statement that writes, and must see what others have written since it began. Its own store remembers listings.
struct FreshStore final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_fresh_store";

  // The store has no guard, and lasts for the call.
  std::function<void(const std::function<void(const Store&)>& work)> use;
};

}  // namespace beacon
