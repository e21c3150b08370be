#pragma once

#include <cstdint>
#include <memory>

#include "sql/arrays/terms/term.h"

namespace beacon {

// The first key of an ORDER BY ... LIMIT directly above a scan.
struct TopOrder {
  std::shared_ptr<const duckdb::Expression> key;  // Of a type that FitsDouble.
  bool is_descending = false;
  bool has_nulls_first = false;
  uint64_t rows = 0;  // The limit plus the offset.
};

// Drops the rows that are behind that many which it has already passed. `key` is the order's, over the slots.
std::unique_ptr<ConditionTerm> MakeTopFilter(const TermContext& context, const TopOrder& order,
                                             const duckdb::Expression& key);

}  // namespace beacon
