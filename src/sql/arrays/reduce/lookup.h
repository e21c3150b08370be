#pragma once

#include <memory>

#include "sql/arrays/computed_columns.h"
#include "sql/arrays/reduce/reduction.h"

namespace beacon {

// A join on coordinates, with no hash table: each row takes the aggregates of the group that its position maps to.
// The columns are those aggregates, which must be of fixed width, and then whether there is such a group.
class Lookup final : public ComputedColumns {
 public:
  // `space` maps the rows to the groups of `target`.
  Lookup(std::shared_ptr<const Reduction> target, GroupSpace space);

  // Runs the reduction.
  std::shared_ptr<const ComputedValues> Compute(duckdb::ClientContext& context) const override;

 private:
  std::shared_ptr<const Reduction> target_;
  GroupSpace space_;
};

}  // namespace beacon
