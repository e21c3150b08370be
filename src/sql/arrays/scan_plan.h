#pragma once

#include <memory>
#include <string>
#include <vector>

#include "duckdb/function/table_function.hpp"
#include "duckdb/planner/expression.hpp"
#include "scan/collection.h"
#include "scan/scan.h"

namespace beacon {

// A filter that the scan has taken over. Its BoundReferenceExpressions number the collection's columns.
struct ScanFilter {
  duckdb::unique_ptr<duckdb::Expression> condition;
  bool is_hint = false;  // It also stays in the plan.
};

// What binding and optimising have decided about one call of a reader.
struct ScanBinding final : duckdb::TableFunctionData {
  std::string key;  // Of the collection in StatementState.
  std::shared_ptr<const Collection> collection;
  std::vector<std::string> names;  // Of all the columns, as DuckDB sees them.
  std::vector<ScanFilter> filters;

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override;
  bool Equals(const duckdb::FunctionData& other) const override;
  // A prepared statement must list the files, and check the rights, each time it runs.
  bool SupportStatementCache() const override { return false; }

  // Takes from `conditions`, which are over the columns of `get`, all that the scan can apply.
  void Absorb(const duckdb::LogicalGet& get, duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& conditions);
};

// Columns in `*` have their own number as their id in DuckDB; hidden ones are virtual columns.
duckdb::column_t HiddenColumnId(size_t column);
size_t ColumnOfId(duckdb::column_t id);

// Everything that one execution of a scan reads and tests. Its expressions number the slots.
class ScanPlan {
 public:
  ScanPlan(duckdb::ClientContext& context, const ScanBinding& binding);

  // The slot of one of the collection's columns, which is added if need be.
  size_t SlotOf(size_t column);

  // A copy of an expression over the collection's columns, over slots.
  duckdb::unique_ptr<duckdb::Expression> OverSlots(const duckdb::Expression& expression);

  // Adds a filter that a join or a top-N has made for the column. It must outlive the plan.
  void AddTableFilter(size_t column, const duckdb::TableFilter& filter);

  const ScanRequest& request() const { return request_; }
  const duckdb::vector<duckdb::LogicalType>& slot_types() const { return slot_types_; }

  // A top-N's condition tightens while the query runs.
  bool IsChanging(size_t predicate) const { return conditions_[predicate].changing != nullptr; }
  duckdb::unique_ptr<duckdb::Expression> ConditionNow(size_t predicate) const;

 private:
  struct Condition {
    duckdb::unique_ptr<duckdb::Expression> expression;  // For a changing one, only its column.
    const duckdb::TableFilter* changing = nullptr;
  };

  const Collection& collection_;
  ScanRequest request_;
  std::unordered_map<size_t, size_t> slots_;
  duckdb::vector<duckdb::LogicalType> slot_types_;
  std::vector<Condition> conditions_;
};

inline constexpr const char* kPruningSetting = "beacon_pruning";

// Null unless `op` is a call of one of our readers.
ScanBinding* ScanBindingOf(duckdb::LogicalOperator& op);

// Removes the filters that a top-N tightens while the query runs.
void RemoveChangingFilters(duckdb::TableFilterSet& filters);

// Whether the value depends on nothing but the columns, so that it may be computed once for many rows.
bool IsRepeatable(const duckdb::Expression& expression);

}  // namespace beacon
