#pragma once

#include <span>
#include <string>

#include "duckdb/planner/bound_result_modifier.hpp"
#include "duckdb/planner/column_binding_map.hpp"
#include "duckdb/planner/expression.hpp"
#include "remote/remote_query.h"

namespace beacon {

// Prints bound expressions so that a server gives the same values and types. Throws NotPushable where it would not.
class ExpressionSql {
 public:
  using Expressions = std::span<const duckdb::unique_ptr<duckdb::Expression>>;

  // For the server of `query`.
  ExpressionSql(duckdb::ClientContext& context, const RemoteQuery& query);

  void AddColumns(std::span<const duckdb::ColumnBinding> bindings, std::span<const std::string> columns);

  std::string operator()(const duckdb::Expression& expression) const;
  // For what is grouped, sorted or joined by.
  std::string Key(const duckdb::Expression& expression) const;
  std::string Keys(Expressions expressions) const;
  std::string Order(std::span<const duckdb::BoundOrderByNode> orders) const;
  std::string Comparison(duckdb::ExpressionType type, const duckdb::Expression& left,
                         const duckdb::Expression& right) const;

  static const char* Sign(duckdb::ExpressionType comparison);

 private:
  std::string List(Expressions expressions, std::string_view separator = ", ") const;
  std::string Constant(const duckdb::Value& value) const;
  static std::string TypeName(const duckdb::LogicalType& type);
  std::string Cast(const duckdb::Expression& expression) const;
  std::string Operator(const duckdb::Expression& expression) const;
  void CheckTimeZone(const duckdb::LogicalType& type) const;

  // In call_sql.cpp.
  std::string Function(const duckdb::Expression& expression) const;
  std::string Aggregate(const duckdb::Expression& expression) const;
  std::string PortableAggregate(const duckdb::Expression& expression) const;
  std::string Window(const duckdb::Expression& expression) const;
  std::string Frame(const duckdb::Expression& expression) const;
  std::string Name(const std::string& function) const;

  duckdb::ClientContext& context_;
  std::shared_ptr<const Dialect> dialect_;  // Null for constants that have no server yet.
  bool is_native_;
  bool hides_rows_;
  duckdb::column_binding_map_t<std::string> columns_;
};

}  // namespace beacon
