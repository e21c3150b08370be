#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"

namespace beacon {

// The part of its input that a statement's one scan is to read. Each kind of scan has its own way to write it down.
struct AssignedShare final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_assigned_share";

  // Null for all of it.
  static const std::string* Of(duckdb::ClientContext& context) {
    const auto share = context.registered_state->Get<AssignedShare>(kKey);
    return share ? &share->record : nullptr;
  }

  std::string record;
};

}  // namespace beacon
