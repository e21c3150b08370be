#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "sql/arrays/terms/term.h"
#include "sql/arrays/tile_columns.h"

namespace beacon {

// The slots that an expression reads, each once.
std::vector<size_t> SlotsOf(const duckdb::Expression& expression);

// An expression over a scan's slots, evaluated by DuckDB's executor.
class Formula {
 public:
  // With `terms`, those arguments of a function that are computed doubles come from terms.
  Formula(duckdb::ClientContext& client, const duckdb::Expression& expression, const TermContext* terms = nullptr);

  // The values of the batch's wanted rows, one after the other.
  duckdb::Vector& Evaluate(TileColumns& columns, const uint8_t* wanted = AllRows());

  // Which rows those were.
  const uint32_t* rows() const { return rows_.data(); }
  size_t count() const { return input_.size(); }

  // Calls `take` with the values of each batch of the tile. False if the expression raised an error for some row.
  bool EvaluateTile(TileColumns& columns, const Tile& tile, const std::function<void(duckdb::Vector&)>& take);

  const std::vector<size_t>& slots() const { return slots_; }

 private:
  struct Argument {
    std::unique_ptr<NumberTerm> term;
    BatchOf<double> values;
    std::array<uint64_t, kBatchRows / 64> validity{};
  };

  static void FeedArgument(Argument& argument, size_t size, const uint8_t* wanted, duckdb::Vector& input);

  duckdb::unique_ptr<duckdb::Expression> expression_;
  // The input has a column for each of these, in this order.
  std::vector<std::unique_ptr<Argument>> arguments_;
  std::vector<size_t> slots_;
  duckdb::DataChunk input_;
  duckdb::DataChunk result_;
  duckdb::SelectionVector rows_{STANDARD_VECTOR_SIZE};
  duckdb::ExpressionExecutor executor_;
};

}  // namespace beacon
