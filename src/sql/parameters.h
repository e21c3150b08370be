#pragma once

#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression/bound_parameter_data.hpp"

struct ArrowArrayStream;

namespace beacon {

// The values of a statement's placeholders, for one run.
struct Parameters {
  // One for each row of `stream`, which it takes over.
  static std::vector<Parameters> Read(duckdb::ClientContext& context, ArrowArrayStream& stream);

  // By name if the columns have the names of the placeholders, else by position.
  duckdb::case_insensitive_map_t<duckdb::BoundParameterData> For(const duckdb::SQLStatement& statement) const;

  // As literals, for EXECUTE.
  std::string AsArguments() const;

  std::vector<std::pair<std::string, duckdb::Value>> values;
};

}  // namespace beacon
