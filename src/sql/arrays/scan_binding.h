#pragma once

#include <memory>
#include <string>
#include <vector>

#include "duckdb/function/table_function.hpp"
#include "duckdb/planner/expression.hpp"
#include "scan/collection.h"
#include "sql/arrays/computed_columns.h"
#include "sql/arrays/terms/top_filter.h"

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
  // Their columns are numbered on from the collection's.
  std::vector<std::shared_ptr<const ComputedColumns>> computed;

  std::optional<TopOrder> top;

  // Returns the number of the first of them.
  size_t AddComputed(std::shared_ptr<const ComputedColumns> columns);

  // For EXPLAIN.
  duckdb::InsertionOrderPreservingMap<std::string> Describe(const std::string& function) const;

  duckdb::unique_ptr<ScanBinding> Clone() const;
  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override { return Clone(); }
  bool Equals(const duckdb::FunctionData& other) const override;
  // A prepared statement must list the files, and check the rights, each time it runs.
  bool SupportStatementCache() const override { return false; }

  // Takes from `conditions`, which are over the columns of `get`, all that the scan can apply.
  void Absorb(const duckdb::LogicalGet& get, duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& conditions);
};

// Columns in `*` have their own number as their id in DuckDB; hidden ones are virtual columns.
duckdb::column_t HiddenColumnId(size_t column);
size_t ColumnOfId(duckdb::column_t id);

// Null unless `op` is a call of one of our readers.
ScanBinding* ScanBindingOf(duckdb::LogicalOperator& op);

// An expression over the result of `get` as one over the collection's columns. Null if it reads anything else.
duckdb::unique_ptr<duckdb::Expression> OverColumns(const duckdb::Expression& expression, const duckdb::LogicalGet& get);

// Whether the value depends on nothing but the columns, so that it may be computed once for many rows.
bool IsRepeatable(const duckdb::Expression& expression);

}  // namespace beacon
