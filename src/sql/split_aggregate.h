#pragma once

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"

namespace beacon {

// An aggregate as one that can run on any part of its rows, and one that merges the results of those.
class SplitAggregate {
 public:
  using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;
  using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

  SplitAggregate(duckdb::Binder& binder, const duckdb::LogicalAggregate& aggregate);

  // Puts the merge where the aggregate is in `plan`. `input` has the keys and then the parts, under `input_index`.
  void Replace(Plan& plan, Plan& place, Plan input);

  std::string obstacle;  // What cannot be split, if anything.
  Expressions parts;     // To compute for the aggregate's keys.
  duckdb::idx_t input_index = 0;

 private:
  duckdb::Binder& binder_;
  Plan merge_;
  Expressions values_;
};

// beacon_spread(mean, count): the sum of squares of the means about their own weighted mean.
void RegisterSpread(duckdb::ExtensionLoader& loader);

}  // namespace beacon
