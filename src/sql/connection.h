#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "sql/database.h"
#include "sql/observer.h"
#include "sql/output/output_target.h"
#include "sql/output/text_output.h"

struct ArrowArrayStream;
struct ArrowSchema;

namespace duckdb {
class ClientContext;
class Connection;
}  // namespace duckdb

namespace beacon {

class RunningStatement;
class StatementState;
class StatementText;
struct Parameters;
struct StatementJob;

// Runs scripts on one DuckDB connection. Session (engine/engine.h) states the contract.
class Connection {
 public:
  Connection(const Database& database, Observer observer, std::optional<Principal> principal,
             std::shared_ptr<ReadLog> log);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void QueryText(std::string_view script, TextFormat format, TextSink& sink);
  std::function<void(TextSink&)> StartText(std::string_view script, TextFormat format);
  void QueryArrow(std::string_view script, ArrowArrayStream& out, ArrowArrayStream* parameters);
  void QueryToFile(std::string_view script, const OutputTarget& target, ArrowArrayStream* parameters);
  int64_t Execute(std::string_view script, ArrowArrayStream* parameters);
  bool Describe(std::string_view script, ArrowSchema& result, ArrowSchema& placeholders, ArrowArrayStream* parameters);
  const std::vector<ResultColumn>& columns() const { return columns_; }
  int64_t rows() const { return rows_ ? rows_->load() : 0; }
  std::shared_ptr<const Store> OpenStore();
  void Cancel() noexcept;
  void SetRoute(std::string route);

  duckdb::ClientContext& context() const;
  bool is_in_transaction() const;
  void Register(const std::string& name, ArrowArrayStream* rows);

  // For a server, which takes only text: a script that runs the statement for each row of `parameters`.
  std::string WithParameters(std::string_view statement, ArrowArrayStream* parameters) const;

  // Takes over `stream`, and returns the query that gives its rows. Empty if it has no columns.
  std::string QueryOf(ArrowArrayStream& stream);

  // Throws if a script is running, and forgets an earlier Cancel.
  void BeginScript();
  const std::atomic<bool>& is_cancelled() const;

 private:
  std::unique_ptr<RunningStatement> Start(StatementText text, const StatementJob& job);
  StatementText RunAllButLast(std::string_view script);
  Parameters OneRun(ArrowArrayStream* parameters);

  std::unique_ptr<duckdb::Connection> connection_;
  StatementState& state_;
  Roots roots_;
  Observer observer_;
  bool is_served_;
  std::vector<ResultColumn> columns_;
  std::shared_ptr<std::atomic<int64_t>> rows_;
};

}  // namespace beacon
