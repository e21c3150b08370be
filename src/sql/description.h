#pragma once

#include <map>
#include <optional>
#include <string>

#include "duckdb/main/client_context_state.hpp"
#include "sql/output/encoder.h"

namespace beacon {

// While a connection has one, its statement is only bound.
struct Description final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_description";

  std::optional<ResultShape> shape;  // Without columns if it returns no rows. Empty if they depend on a parameter.
  std::vector<std::string> placeholders;
  std::map<std::string, duckdb::LogicalType> placeholder_types;  // Of those that have one.
};

}  // namespace beacon
