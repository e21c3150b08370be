#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "storage/store.h"

namespace beacon {

class Collection;

// What the table functions of one connection share with the session that runs its statements.
class StatementState : public duckdb::ClientContextState {
 public:
  static StatementState& Of(duckdb::ClientContext& context);

  const std::shared_ptr<const Store>& store() const;

  // Passes a notice to the user, once a statement however often it is given. Thread-safe.
  void Notify(const std::string& notice);

  // The names that DuckDB is to see for one source's columns, hidden ones included, in the same order.
  // They differ from `names` only where letter case alone tells two names apart.
  std::vector<std::string> EngineNames(const std::vector<std::string>& names);

  // What the statement has listed and opened, by a key of the reader and its arguments. One statement binds several
  // times, and each time must see the same files. Emptied when the statement ends.
  std::map<std::string, std::shared_ptr<const Collection>> collections;
};

}  // namespace beacon
