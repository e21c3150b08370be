#pragma once

#include <memory>
#include <string_view>

#include "sql/database.h"
#include "sql/observer.h"
#include "sql/output/text_output.h"

struct ArrowArrayStream;
#include "sql/output/output_target.h"

namespace duckdb {
class Connection;
}

namespace beacon {

class StatementState;
class StatementText;

// Runs scripts on one DuckDB connection. Session (engine/engine.h) states the contract.
class Connection {
 public:
  Connection(const Database& database, Observer observer);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void QueryText(std::string_view script, TextFormat format, TextSink& sink);
  void QueryArrow(std::string_view script, ArrowArrayStream& out);
  void QueryToFile(std::string_view script, const OutputTarget& target);
  void Cancel() noexcept;

 private:
  void BeginScript();
  StatementText RunAllButLast(std::string_view script);

  std::unique_ptr<duckdb::Connection> connection_;
  StatementState& state_;
  Roots roots_;
  Observer observer_;
};

}  // namespace beacon
