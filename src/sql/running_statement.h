#pragma once

#include <memory>
#include <optional>

#include "duckdb/main/client_context.hpp"
#include "sql/description.h"
#include "sql/dialect/script.h"
#include "sql/observer.h"
#include "sql/output/encoder.h"
#include "sql/output/output_target.h"
#include "sql/output/piece_queue.h"
#include "storage/roots.h"

namespace beacon {

class RemoteStore;
class SessionAccess;
class StatementState;
struct Parameters;

using RowCount = std::shared_ptr<std::atomic<int64_t>>;

// What is to become of a statement.
struct StatementJob {
  EncoderFactory make_encoder;  // Without it, the rows are dropped, or go to `target`.
  const OutputTarget* target = nullptr;
  const Parameters* parameters = nullptr;
  duckdb::shared_ptr<Description> description;  // With it, the statement is only bound.
};

// One statement, from parsing to its last row. Throws only Error. A connection runs one at a time.
class RunningStatement {
 public:
  // Parses, binds and starts the statement.
  RunningStatement(duckdb::shared_ptr<duckdb::ClientContext> context, const Roots& roots, StatementText text,
                   Observer observer, const StatementJob& job);
  RunningStatement(const RunningStatement&) = delete;
  RunningStatement& operator=(const RunningStatement&) = delete;

  // Stops the statement if it has not ended.
  ~RunningStatement();

  // Empty for a statement that does not return rows.
  const std::optional<ResultShape>& shape() const { return shape_; }

  // Those of its result so far, or those that it has changed.
  const RowCount& rows() const { return rows_; }

  // Works on the query until the next rows are ready. Empty at the end.
  std::optional<Piece> Next();

  // Runs `work` where it can look things up in the catalog.
  void WithContext(const std::function<void(duckdb::ClientContext&)>& work);

 private:
  void Start(const duckdb::SQLStatement& statement, const StatementJob& job);
  void Describe(const duckdb::SQLStatement& statement, const StatementJob& job);
  void Step();
  void DeliverNotices();
  void End();
  [[noreturn]] void Fail(const std::exception& cause);

  duckdb::shared_ptr<duckdb::ClientContext> context_;
  StatementState& state_;
  SessionAccess& access_;
  std::shared_ptr<const RemoteStore> store_;
  StatementText text_;
  Observer observer_;
  std::shared_ptr<PieceQueue> queue_;
  std::optional<ResultShape> shape_;
  duckdb::unique_ptr<duckdb::PendingQueryResult> pending_;  // Null once DuckDB has finished.
  RowCount rows_ = std::make_shared<std::atomic<int64_t>>();
  bool ended_ = false;
  unsigned idle_steps_ = 0;
};

}  // namespace beacon
