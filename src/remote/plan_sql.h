#pragma once

#include <map>
#include <optional>
#include <span>

#include "duckdb/planner/logical_operator.hpp"
#include "remote/expression_sql.h"

namespace beacon {

// Moves into `query` those of `filters` that can go. `bindings` are those of its columns.
void AddFilters(duckdb::ClientContext& context, RemoteQuery& query, std::span<const duckdb::ColumnBinding> bindings,
                duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters);

// Finds the SQL of every part of a bound plan that one server could answer.
class PlanSql {
 public:
  PlanSql(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

  // Null if it must run here.
  const RemoteQuery* Of(const duckdb::LogicalOperator& op) const;

 private:
  using Operator = duckdb::LogicalOperator;

  // Rows that are computed once and read under a name.
  struct Shared {
    std::string name;
    RemoteQuery definition;
  };

  void Visit(Operator& op);
  // These throw NotPushable.
  RemoteQuery Translate(Operator& op);
  RemoteQuery Input(Operator& op, size_t child = 0) const;
  // Makes `query` a subquery unless its last clause is at most `latest`, and gives the printer for its columns.
  ExpressionSql Extend(RemoteQuery& query, Operator& input, Select::Stage latest);
  RemoteQuery Filter(Operator& op);
  RemoteQuery Projection(Operator& op);
  RemoteQuery Aggregate(Operator& op);
  RemoteQuery Distinct(Operator& op);
  RemoteQuery Window(Operator& op);
  RemoteQuery Order(Operator& op);
  RemoteQuery Limit(Operator& op);
  RemoteQuery Constants(Operator& op);

  // In combining_sql.cpp.
  RemoteQuery Join(Operator& op);
  RemoteQuery Subquery(Operator& op, RemoteQuery left, const RemoteQuery& right);
  RemoteQuery SetOperation(Operator& op);
  RemoteQuery ReadShared(const std::optional<Shared>& shared, size_t columns);
  RemoteQuery DistinctKeys(Operator& op);
  RemoteQuery WithCommonTable(Operator& op);
  RemoteQuery Recursion(Operator& op);

  duckdb::ClientContext& context_;
  Aliases& aliases_;
  std::map<const Operator*, RemoteQuery> queries_;
  std::map<duckdb::idx_t, std::optional<Shared>> common_tables_;
  // The joins of correlated subqueries that are being visited, with their left sides.
  std::vector<std::pair<Operator*, std::optional<Shared>>> outer_joins_;
};

// Leaves in `query` the columns that `op` passes on, of those that have `bindings`.
void KeepColumnsOf(duckdb::LogicalOperator& op, std::span<const duckdb::ColumnBinding> bindings, RemoteQuery& query);

}  // namespace beacon
