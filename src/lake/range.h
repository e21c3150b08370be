#pragma once

#include "duckdb/common/types/value.hpp"
#include "duckdb/planner/table_filter.hpp"

namespace beacon::lake {

// What is known of a column's values in one file, or in those of a manifest. By default, nothing.
struct Range {
  static Range Of(const duckdb::Value& constant);

  // False only if no such value passes.
  bool MayPass(const duckdb::TableFilter& filter) const;

  // NULL where it is unknown. NaN is not between them, and text may go on after `max`.
  duckdb::Value min = duckdb::Value();
  duckdb::Value max = duckdb::Value();
  bool may_have_null = true;
  bool may_have_value = true;
  bool may_have_nan = true;
  int32_t buckets = 0;  // If there are any, `min` and `max` are the numbers of Iceberg's hash buckets.
};

}  // namespace beacon::lake
