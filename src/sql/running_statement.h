#pragma once

#include <memory>
#include <optional>

#include "duckdb/main/client_context.hpp"
#include "sql/dialect/script.h"
#include "sql/observer.h"
#include "sql/output/encoder.h"
#include "sql/output/output_target.h"
#include "sql/output/piece_queue.h"
#include "storage/roots.h"

namespace beacon {

class RemoteStore;
class StatementState;

// One statement, from parsing to its last row. Throws only Error. A connection runs one at a time.
class RunningStatement {
 public:
  // Parses, binds and starts the statement. Without `make_encoder`, its rows are dropped, or go to `target`.
  RunningStatement(duckdb::shared_ptr<duckdb::ClientContext> context, const Roots& roots, StatementText text,
                   Observer observer, const EncoderFactory& make_encoder, const OutputTarget* target = nullptr);
  RunningStatement(const RunningStatement&) = delete;
  RunningStatement& operator=(const RunningStatement&) = delete;

  // Stops the statement if it has not ended.
  ~RunningStatement();

  // Empty for a statement that does not return rows.
  const std::optional<ResultShape>& shape() const { return shape_; }

  // Works on the query until the next rows are ready. Empty at the end.
  std::optional<Piece> Next();

  // Runs `work` where it can look things up in the catalog.
  void WithContext(const std::function<void(duckdb::ClientContext&)>& work);

 private:
  void Start(const duckdb::SQLStatement& statement, const EncoderFactory& make_encoder);
  void Step();
  void DeliverNotices();
  void End();
  [[noreturn]] void Fail(const std::exception& cause);

  duckdb::shared_ptr<duckdb::ClientContext> context_;
  StatementState& state_;
  std::shared_ptr<const RemoteStore> store_;
  StatementText text_;
  Observer observer_;
  std::shared_ptr<PieceQueue> queue_;
  std::optional<ResultShape> shape_;
  duckdb::unique_ptr<duckdb::PendingQueryResult> pending_;  // Null once DuckDB has finished.
  bool ended_ = false;
  unsigned idle_steps_ = 0;
};

}  // namespace beacon
