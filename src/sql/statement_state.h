#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "sql/names/spellings.h"
#include "storage/staged_writes.h"

namespace beacon {

class Collection;
class RowTable;

// What the table functions of one connection share with the session that runs its statements.
class StatementState : public duckdb::ClientContextState {
 public:
  static StatementState& Attach(duckdb::ClientContext& context, std::shared_ptr<const Store> store);
  static StatementState& Of(duckdb::ClientContext& context);
  // Null for a connection that is not a session's.
  static StatementState* Find(duckdb::ClientContext& context);

  explicit StatementState(std::shared_ptr<const Store> store) : store_(std::move(store)) {}

  const std::shared_ptr<const Store>& store() const { return store_; }

  // Passes a notice to the user, once a statement however often it is given. Thread-safe.
  void Notify(const std::string& notice);

  // The notices given since the last call. Thread-safe.
  std::vector<std::string> TakeNotices();

  // The names that DuckDB is to see for one source's columns, hidden ones included, in the same order.
  // They differ from `names` only where letter case alone tells two names apart.
  std::vector<std::string> EngineNames(const std::vector<std::string>& names);

  // Throws if the statement has opened this pipe before: what it read then is gone. Thread-safe.
  void ClaimPipe(const std::string& path);

  // Forgets all that belongs to the statement.
  void EndStatement();

  void QueryBegin(duckdb::ClientContext& context) override;

  // What the statement has listed and opened, by a key of the reader and its arguments. One statement binds several
  // times, and each time must see the same files. Emptied when the statement ends.
  std::map<std::string, std::shared_ptr<const Collection>> collections;
  std::map<std::string, std::shared_ptr<const RowTable>> row_tables;

  StagedWrites writes;

  // As the user wrote it.
  std::string text;

  // The column names and aliases that the statement has met so far.
  Spellings spellings;

  // While set, a plan with names that differ only in case is refused, for the statement to be rewritten.
  // The refusal clears it.
  bool refuse_case_collisions = false;

  // Whether the result's values quote column names, as those of EXPLAIN do.
  bool result_quotes_names = false;

  // The observer's.
  std::function<void(std::vector<std::string>)> on_units;

  // Whether a statement has started and not ended.
  bool running = false;

  // Outlasts DuckDB's own flag, which it clears each time it starts to bind.
  std::atomic<bool> cancelled = false;

 private:
  std::shared_ptr<const Store> store_;
  std::mutex mutex_;
  std::set<std::string> given_notices_;
  std::vector<std::string> new_notices_;
  std::set<std::string> opened_pipes_;
};

}  // namespace beacon
