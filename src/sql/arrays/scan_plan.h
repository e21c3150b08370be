#pragma once

#include <memory>
#include <string>
#include <vector>

#include "duckdb/function/table_function.hpp"
#include "duckdb/planner/expression.hpp"
#include "scan/scan.h"
#include "sql/arrays/scan_binding.h"
#include "sql/arrays/tile_columns.h"

namespace beacon {

// Everything that one execution of a scan reads and tests. Its expressions number the slots.
class ScanPlan {
 public:
  ScanPlan(duckdb::ClientContext& context, const ScanBinding& binding);

  // The slot of one of the collection's columns, which is added if need be.
  size_t SlotOf(size_t column);

  // A copy of an expression over the collection's columns, over slots.
  duckdb::unique_ptr<duckdb::Expression> OverSlots(const duckdb::Expression& expression);

  // Adds the filters that joins and top-N have made for some of `columns`. Those of a top-N must outlive the plan.
  void AddTableFilters(const duckdb::vector<duckdb::ColumnIndex>& columns, const duckdb::TableFilterSet& filters);

  void AddPart(ScanPart part) { request_.parts.push_back(std::move(part)); }

  // Once the plan is complete, and before its computed columns are read.
  void Compute(duckdb::ClientContext& context);

  // Valid while the plan stays where it is.
  RangeTest RangeTestIn(duckdb::ClientContext& context) const;

  const ScanRequest& request() const { return request_; }
  const std::vector<SlotSpec>& slots() const { return slots_; }

  // A top-N's condition tightens while the query runs.
  bool IsChanging(size_t predicate) const { return conditions_[predicate].changing != nullptr; }
  duckdb::unique_ptr<duckdb::Expression> ConditionNow(size_t predicate) const;

 private:
  struct Condition {
    duckdb::unique_ptr<duckdb::Expression> expression;  // For a changing one, only its column.
    const duckdb::TableFilter* changing = nullptr;
  };

  void AddTableFilter(size_t column, const duckdb::TableFilter& filter);

  const ScanBinding& binding_;
  ScanRequest request_;
  std::unordered_map<size_t, size_t> slot_of_column_;
  std::vector<SlotSpec> slots_;
  std::vector<Condition> conditions_;
};

inline constexpr const char* kPruningSetting = "beacon_pruning";
inline constexpr const char* kReductionsSetting = "beacon_reductions";

// Removes the filters that a top-N tightens while the query runs.
void RemoveChangingFilters(duckdb::TableFilterSet& filters);

}  // namespace beacon
