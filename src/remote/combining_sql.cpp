// The operators of PlanSql that have several inputs.
#include "common/text.h"
#include "duckdb/planner/operator/list.hpp"
#include "remote/plan_sql.h"

namespace beacon {
namespace {

using duckdb::JoinType;
using duckdb::LogicalOperatorType;

bool IsNative(const RemoteQuery& query) { return !query.dialect || query.dialect->is_native; }

// All but the SQL.
void Merge(RemoteQuery& query, const RemoteQuery& other) {
  PushOnlyIf(query.server == other.server || (!query.server && IsNative(other)) || (!other.server && IsNative(query)));
  if (!query.server) {
    query.server = other.server;
    query.dialect = other.dialect;
  }
  query.undefined.insert(other.undefined.begin(), other.undefined.end());
  query.hides_rows |= other.hides_rows;
}

// An outer join would not make a computed column NULL.
void MakeOperand(Select& select, bool may_be_join, Aliases& aliases) {
  const bool is_bare = select.stage == Select::Stage::kRows && select.has_plain_columns && select.where.empty() &&
                       select.with.empty() && (may_be_join || !select.is_join);
  if (!is_bare) select = select.Nested(aliases);
}

duckdb::vector<duckdb::ColumnBinding> InputBindings(duckdb::LogicalOperator& op) {
  auto bindings = op.children[0]->GetColumnBindings();
  for (const duckdb::ColumnBinding& binding : op.children[1]->GetColumnBindings()) bindings.push_back(binding);
  return bindings;
}

// `skipped` is the number of comparisons at the end to leave out.
std::string Condition(duckdb::LogicalOperator& op, const ExpressionSql& sql, size_t skipped = 0) {
  if (op.type == LogicalOperatorType::LOGICAL_ANY_JOIN) return sql(*op.Cast<duckdb::LogicalAnyJoin>().condition);
  const auto& join = op.Cast<duckdb::LogicalComparisonJoin>();
  std::vector<std::string> terms;
  for (const duckdb::JoinCondition& term : std::span(join.conditions).first(join.conditions.size() - skipped))
    terms.push_back(sql.Comparison(term.comparison, *term.left, *term.right));
  if (join.predicate) terms.push_back(sql(*join.predicate));
  return terms.empty() ? "true" : Join(terms, " AND ");
}

std::string ColumnList(size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(Select::ColumnName(names.size()));
  return Join(names, ", ");
}

}  // namespace

RemoteQuery PlanSql::Join(Operator& op) {
  RemoteQuery left = Input(op, 0);
  RemoteQuery right = Input(op, 1);
  std::optional<Shared> shared;
  if (op.type == LogicalOperatorType::LOGICAL_DELIM_JOIN) {
    // The right side reads the distinct keys of the left, which must be the same rows both times.
    shared = outer_joins_.back().second;
    left = ReadShared(shared, left.select.columns.size());
  }
  Merge(left, right);
  const JoinType type = op.type == LogicalOperatorType::LOGICAL_CROSS_PRODUCT
                            ? JoinType::INVALID
                            : op.Cast<duckdb::LogicalJoin>().join_type;
  if (type == JoinType::MARK || type == JoinType::SINGLE) {
    left = Subquery(op, std::move(left), right);
  } else {
    static const std::map<JoinType, const char*> words{
        {JoinType::INVALID, "CROSS"}, {JoinType::INNER, "INNER"}, {JoinType::LEFT, "LEFT"}, {JoinType::RIGHT, "RIGHT"},
        {JoinType::OUTER, "FULL"},    {JoinType::SEMI, "SEMI"},   {JoinType::ANTI, "ANTI"}};
    const bool is_as_of = op.type == LogicalOperatorType::LOGICAL_ASOF_JOIN;
    const bool only_filters = type == JoinType::SEMI || type == JoinType::ANTI;
    PushOnlyIf(words.contains(type) && (IsNative(left) || (!is_as_of && !only_filters)));
    Select& select = left.select;
    MakeOperand(select, true, aliases_);
    // The check of a table's types needs it in scope.
    if (only_filters) right.select.has_plain_columns = false;
    MakeOperand(right.select, false, aliases_);
    select.columns.insert(select.columns.end(), right.select.columns.begin(), right.select.columns.end());
    select.sources.push_back(right.select.sources.at(0));
    ExpressionSql sql(context_, left);
    sql.AddColumns(InputBindings(op), select.columns);
    select.from += std::format(" {}{} JOIN {}", is_as_of ? "ASOF " : "", words.at(type), right.select.from);
    if (type != JoinType::INVALID) select.from += " ON " + Condition(op, sql);
    select.is_join = true;
    KeepColumnsOf(op, InputBindings(op), left);
  }
  if (!shared) return left;
  left.select.with.insert(left.select.with.begin(), std::format("{} AS MATERIALIZED ({})", shared->name,
                                                                shared->definition.select.PrintAll(true)));
  left.undefined.erase(shared->name);
  return left;
}

// The joins that DuckDB makes of IN, EXISTS and a scalar subquery become those again.
RemoteQuery PlanSql::Subquery(Operator& op, RemoteQuery left, const RemoteQuery& right) {
  PushOnlyIf(IsNative(left) && op.type != LogicalOperatorType::LOGICAL_ANY_JOIN);
  const auto& join = op.Cast<duckdb::LogicalComparisonJoin>();
  Select& select = left.select;
  if (select.stage != Select::Stage::kRows) select = select.Nested(aliases_);
  const Select inner = right.select.Nested(aliases_);
  select.sources.push_back(inner.sources[0]);
  ExpressionSql sql(context_, left);
  auto bindings = op.children[0]->GetColumnBindings();
  sql.AddColumns(bindings, select.columns);
  sql.AddColumns(op.children[1]->GetColumnBindings(), inner.columns);
  const auto subquery = [&](const std::string& value, size_t skipped) {
    return std::format("(SELECT {} FROM {} WHERE {})", value, inner.from, Condition(op, sql, skipped));
  };
  if (join.join_type == JoinType::SINGLE) {
    for (const std::string& column : inner.columns) select.columns.push_back(subquery(column, 0));
    bindings = InputBindings(op);
  } else {
    const auto can_be_null = [](const duckdb::JoinCondition& term) {
      return term.comparison != duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    };
    const auto count = std::ranges::count_if(join.conditions, can_be_null);
    PushOnlyIf(!join.predicate && (count == 0 || (count == 1 && can_be_null(join.conditions.back()))));
    const duckdb::JoinCondition* last = count > 0 ? &join.conditions.back() : nullptr;
    select.columns.push_back(last == nullptr
                                 ? std::format("(EXISTS {})", subquery("1", 0))
                                 : std::format("({} {} ANY {})", sql(*last->left),
                                               ExpressionSql::Sign(last->comparison), subquery(sql(*last->right), 1)));
    bindings.emplace_back(join.mark_index, 0);
  }
  KeepColumnsOf(op, bindings, left);
  select = select.Nested(aliases_);
  return left;
}

RemoteQuery PlanSql::SetOperation(Operator& op) {
  const auto& operation = op.Cast<duckdb::LogicalSetOperation>();
  RemoteQuery query = Input(op);
  std::vector<Select> branches;
  for (size_t i = 0; i < op.children.size(); ++i) {
    const RemoteQuery branch = Input(op, i);
    Merge(query, branch);
    PushOnlyIf(branch.select.columns.size() == operation.column_count);
    branches.push_back(branch.select);
  }
  const bool is_concatenation = op.type == LogicalOperatorType::LOGICAL_UNION && operation.setop_all;
  PushOnlyIf(IsNative(query));
  std::string keyword = op.type == LogicalOperatorType::LOGICAL_EXCEPT ? "EXCEPT" : "INTERSECT";
  if (op.type == LogicalOperatorType::LOGICAL_UNION) keyword = "UNION";
  auto source = std::make_shared<Source>(aliases_.Next());
  for (size_t i = 0; i < operation.column_count; ++i)
    source->columns.push_back(source->alias + '.' + Select::ColumnName(i));
  source->print = [branches, is_concatenation,
                   separator = std::format(") {}{} (", keyword, operation.setop_all ? " ALL" : "")](
                      std::span<const size_t> used, bool checks_types) {
    std::vector<std::string> parts;
    parts.reserve(branches.size());
    for (const Select& branch : branches)
      parts.push_back(is_concatenation ? branch.Print(used, checks_types) : branch.PrintAll(checks_types));
    return std::format("(({}))", beacon::Join(parts, separator));
  };
  query.select = Select::Of(std::move(source));
  return query;
}

RemoteQuery PlanSql::ReadShared(const std::optional<Shared>& shared, size_t columns) {
  PushOnlyIf(shared.has_value());
  RemoteQuery query = shared->definition;
  PushOnlyIf(IsNative(query) && query.select.columns.size() == columns);
  auto source = std::make_shared<Source>(aliases_.Next());
  for (size_t i = 0; i < columns; ++i) source->columns.push_back(source->alias + '.' + Select::ColumnName(i));
  source->print = [name = shared->name](std::span<const size_t>, bool) { return name; };
  query.select = Select::Of(std::move(source));
  query.undefined.insert(shared->name);
  return query;
}

RemoteQuery PlanSql::DistinctKeys(Operator& op) {
  PushOnlyIf(!outer_joins_.empty());
  const auto& [join, shared] = outer_joins_.back();
  const auto bindings = join->children[0]->GetColumnBindings();
  RemoteQuery query = ReadShared(shared, bindings.size());
  const ExpressionSql sql = Extend(query, *join->children[0], Select::Stage::kRows);
  const auto& keys = join->Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns;
  PushOnlyIf(keys.size() == op.GetColumnBindings().size());
  query.select.columns.clear();
  for (const auto& key : keys) query.select.columns.push_back(sql.Key(*key));
  query.select.group_by = sql.Keys(keys);
  query.select.stage = Select::Stage::kGrouped;
  return query;
}

RemoteQuery PlanSql::WithCommonTable(Operator& op) {
  const std::optional<Shared>& shared = common_tables_[op.Cast<duckdb::LogicalCTE>().table_index];
  RemoteQuery query = Input(op, 1);
  PushOnlyIf(shared.has_value());
  if (query.undefined.erase(shared->name) == 0) return query;
  query.select.with.insert(query.select.with.begin(),
                           std::format("{} AS ({})", shared->name, shared->definition.select.PrintAll(true)));
  return query;
}

RemoteQuery PlanSql::Recursion(Operator& op) {
  const auto& recursion = op.Cast<duckdb::LogicalRecursiveCTE>();
  const std::optional<Shared>& shared = common_tables_[recursion.table_index];
  RemoteQuery query = ReadShared(shared, recursion.column_count);
  const RemoteQuery step = Input(op, 1);
  PushOnlyIf(recursion.key_targets.empty() && recursion.correlated_columns.empty() &&
             step.select.columns.size() == recursion.column_count);
  Merge(query, step);
  query.undefined.erase(shared->name);
  query.select.with = {std::format("RECURSIVE {}({}) AS (({}) UNION {}({}))", shared->name,
                                   ColumnList(recursion.column_count), shared->definition.select.PrintAll(true),
                                   recursion.union_all ? "ALL " : "", step.select.PrintAll(true))};
  query.select = query.select.Nested(aliases_);
  return query;
}

}  // namespace beacon
