#pragma once

#include <cstdint>
#include <memory>

#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression.hpp"
#include "scan/numbers.h"
#include "sql/arrays/tile_columns.h"

// Expressions over a scan's slots, evaluated on the current batch as plain arrays and masks. That is several times
// faster than DuckDB's executor, which still evaluates every part that is not simple arithmetic or comparison.
// Only the rows in `wanted` can raise an error. A result is valid until the term is evaluated again.
namespace beacon {

struct Steps {
  Broadcast broadcast;
  std::vector<double> values;
};

class NumberTerm {
 public:
  virtual ~NumberTerm() = default;

  virtual Numbers Evaluate(const uint8_t* wanted) = 0;

  // Null unless the term is one finite number in each long run of the tile's rows, as a weight by latitude is.
  virtual const Steps* AsSteps() { return nullptr; }
};

class ConditionTerm {
 public:
  virtual ~ConditionTerm() = default;

  // The wanted rows for which the condition is true.
  virtual const uint8_t* Filter(const uint8_t* wanted) = 0;
};

// What one thread's terms work with.
struct TermContext {
  duckdb::ClientContext& client;
  TileColumns& rows;
  TileColumns& axes;  // For values that vary along fewer axes than the rows do.
};

// Whether a double holds every value of the type.
bool FitsDouble(const duckdb::LogicalType& type);

// For an expression of a type that FitsDouble, whose results may be of any element type; or of one that is stored as
// int64, whose results are.
std::unique_ptr<NumberTerm> CompileNumber(const TermContext& context, const duckdb::Expression& expression);

std::unique_ptr<ConditionTerm> CompileCondition(const TermContext& context, const duckdb::Expression& expression);

}  // namespace beacon
