#pragma once

#include <string>
#include <utility>
#include <vector>

#include "duckdb/parser/tableref.hpp"
#include "sql/dialect/tokens.h"
#include "sql/engine_object.h"

namespace beacon {

// The part of our statements that is about other servers. remote/ provides it.
class RemoteStatements : public EngineObject<RemoteStatements> {
 public:
  static constexpr const char* kKey = "beacon_remote_statements";
  using Options = std::vector<std::pair<std::string, std::string>>;

  // `cursor` is after ATTACH. False, with nothing done, if it names a file.
  virtual bool Attach(duckdb::ClientContext& context, TokenCursor cursor) = 0;

  // The call that reads a remote table, with the columns that it has now.
  virtual duckdb::unique_ptr<duckdb::TableRef> PinTable(duckdb::ClientContext& context, const std::string& location,
                                                        const Options& options) = 0;
};

}  // namespace beacon
