#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "sql/arrays/reduce/reduction.h"

namespace beacon {

// The join of a grid's cells to the regions that hold them, with an aggregate above it or without. Its expressions are
// over the columns of `source`.
struct RegionJoin {
  duckdb::unique_ptr<ScanBinding> source;
  Expressions place;  // The x and the y.
  bool with_boundaries = false;
  Expressions keys;
  bool is_aggregate = false;
  // Of a SplitAggregate, so one group may come in many rows.
  Expressions parts;
};

// The last column of `regions` is their geometry. The result has their columns, then the keys, then the parts.
duckdb::unique_ptr<duckdb::LogicalGet> RegionScan(std::shared_ptr<const RegionJoin> join,
                                                  duckdb::unique_ptr<duckdb::LogicalOperator> regions,
                                                  duckdb::idx_t table_index);

}  // namespace beacon
