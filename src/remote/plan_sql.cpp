#include "remote/plan_sql.h"

#include "common/text.h"
#include "duckdb/planner/operator/list.hpp"
#include "duckdb/planner/operator/logical_top_n.hpp"
#include "remote/scan.h"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"

namespace beacon {
namespace {

using duckdb::LogicalOperatorType;
using Stage = Select::Stage;

// Longer columns are named before they are used, since each use repeats them.
constexpr size_t kLongestRepeated = 200;

bool IsNative(const RemoteQuery& query) { return !query.dialect || query.dialect->is_native; }

bool IsColumn(const duckdb::unique_ptr<duckdb::Expression>& expression) {
  return expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
}

void NestUnless(bool can_extend, RemoteQuery& query, Aliases& aliases) {
  const auto is_short = [](const std::string& column) { return column.size() <= kLongestRepeated; };
  if (can_extend && std::ranges::all_of(query.select.columns, is_short)) return;
  // Only DuckDB keeps the order of a subquery.
  PushOnlyIf(IsNative(query) || query.select.order_by.empty());
  query.select = query.select.Nested(aliases);
}

void AddFilter(duckdb::ClientContext& context, RemoteQuery& query, std::span<const duckdb::ColumnBinding> bindings,
               const duckdb::Expression& filter, bool is_first) {
  Select& select = query.select;
  // The conditions before it may be what keeps it from failing.
  const bool is_guarded = is_first && filter.CanThrow() && (!select.where.empty() || !select.having.empty());
  NestUnless(select.stage <= Stage::kGrouped && !is_guarded, query, RemoteScans::Of(context).aliases);
  ExpressionSql sql(context, query);
  sql.AddColumns(bindings, select.columns);
  (select.stage == Stage::kRows ? select.where : select.having).push_back(sql(filter));
}

}  // namespace

void AddFilters(duckdb::ClientContext& context, RemoteQuery& query, std::span<const duckdb::ColumnBinding> bindings,
                duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  duckdb::LogicalFilter::SplitPredicates(filters);
  bool has_kept = false;
  std::erase_if(filters, [&](const auto& filter) {
    try {
      PushOnlyIf(!has_kept || !filter->CanThrow());
      RemoteQuery filtered = query;
      AddFilter(context, filtered, bindings, *filter, true);
      query = std::move(filtered);
      return true;
    } catch (const NotPushable&) {
      has_kept = true;
      return false;
    }
  });
}

void KeepColumnsOf(duckdb::LogicalOperator& op, std::span<const duckdb::ColumnBinding> bindings, RemoteQuery& query) {
  duckdb::column_binding_map_t<std::string> columns;
  for (size_t i = 0; i < bindings.size(); ++i) columns[bindings[i]] = query.select.columns.at(i);
  query.select.columns.clear();
  for (const duckdb::ColumnBinding& binding : op.GetColumnBindings()) {
    PushOnlyIf(columns.contains(binding));
    query.select.columns.push_back(columns.at(binding));
  }
}

PlanSql::PlanSql(duckdb::ClientContext& context, Operator& plan)
    : context_(context), aliases_(RemoteScans::Of(context).aliases) {
  WithDuckDbErrors([&] { Visit(plan); });
}

const RemoteQuery* PlanSql::Of(const Operator& op) const {
  const auto found = queries_.find(&op);
  return found != queries_.end() ? &found->second : nullptr;
}

void PlanSql::Visit(Operator& op) {
  const bool is_correlated = op.type == LogicalOperatorType::LOGICAL_DELIM_JOIN;
  const bool is_common =
      op.type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE || op.type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
  for (size_t i = 0; i < op.children.size(); ++i) {
    Visit(*op.children[i]);
    if (i > 0 || (!is_correlated && !is_common)) continue;
    std::optional<Shared> shared;
    if (const RemoteQuery* definition = Of(*op.children[0])) shared = {aliases_.Next() + "_rows", *definition};
    if (is_common) common_tables_[op.Cast<duckdb::LogicalCTE>().table_index] = shared;
    if (is_correlated)
      outer_joins_.emplace_back(&op, op.Cast<duckdb::LogicalComparisonJoin>().delim_flipped ? std::nullopt : shared);
  }
  try {
    queries_.emplace(&op, Translate(op));
  } catch (const NotPushable&) {  // NOLINT(bugprone-empty-catch): it is then not in queries_.
  }
  if (is_correlated) outer_joins_.pop_back();
}

RemoteQuery PlanSql::Input(Operator& op, size_t child) const {
  const RemoteQuery* query = Of(*op.children[child]);
  PushOnlyIf(query != nullptr);
  return *query;
}

ExpressionSql PlanSql::Extend(RemoteQuery& query, Operator& input, Stage latest) {
  NestUnless(query.select.stage <= latest, query, aliases_);
  ExpressionSql sql(context_, query);
  sql.AddColumns(input.GetColumnBindings(), query.select.columns);
  return sql;
}

RemoteQuery PlanSql::Translate(Operator& op) {
  switch (op.type) {
    case LogicalOperatorType::LOGICAL_GET: {
      RemoteScan* scan = RemoteScan::Of(op);
      PushOnlyIf(scan != nullptr);
      duckdb::vector<duckdb::ColumnIndex> columns = op.Cast<duckdb::LogicalGet>().GetColumnIds();
      if (columns.empty()) columns.emplace_back(0);
      return scan->Reading(context_, columns);
    }
    case LogicalOperatorType::LOGICAL_FILTER:
      return Filter(op);
    case LogicalOperatorType::LOGICAL_PROJECTION:
      return Projection(op);
    case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return Aggregate(op);
    case LogicalOperatorType::LOGICAL_DISTINCT:
      return Distinct(op);
    case LogicalOperatorType::LOGICAL_WINDOW:
      return Window(op);
    case LogicalOperatorType::LOGICAL_ORDER_BY:
    case LogicalOperatorType::LOGICAL_TOP_N:
      return Order(op);
    case LogicalOperatorType::LOGICAL_LIMIT:
      return Limit(op);
    case LogicalOperatorType::LOGICAL_DUMMY_SCAN:
    case LogicalOperatorType::LOGICAL_EXPRESSION_GET:
      return Constants(op);
    case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
    case LogicalOperatorType::LOGICAL_ASOF_JOIN:
    case LogicalOperatorType::LOGICAL_DELIM_JOIN:
    case LogicalOperatorType::LOGICAL_ANY_JOIN:
    case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
      return Join(op);
    case LogicalOperatorType::LOGICAL_UNION:
    case LogicalOperatorType::LOGICAL_EXCEPT:
    case LogicalOperatorType::LOGICAL_INTERSECT:
      return SetOperation(op);
    case LogicalOperatorType::LOGICAL_DELIM_GET:
      return DistinctKeys(op);
    case LogicalOperatorType::LOGICAL_CTE_REF: {
      const auto& reference = op.Cast<duckdb::LogicalCTERef>();
      PushOnlyIf(!reference.is_recurring && reference.correlated_columns == 0);
      return ReadShared(common_tables_[reference.cte_index], reference.chunk_types.size());
    }
    case LogicalOperatorType::LOGICAL_MATERIALIZED_CTE:
      return WithCommonTable(op);
    case LogicalOperatorType::LOGICAL_RECURSIVE_CTE:
      return Recursion(op);
    default:
      throw NotPushable();
  }
}

RemoteQuery PlanSql::Filter(Operator& op) {
  RemoteQuery query = Input(op);
  const auto bindings = op.children[0]->GetColumnBindings();
  const bool can_fail = std::ranges::any_of(op.expressions, [](const auto& filter) { return filter->CanThrow(); });
  if (can_fail) NestUnless(query.select.where.empty() && query.select.having.empty(), query, aliases_);
  for (const auto& filter : op.expressions) AddFilter(context_, query, bindings, *filter, false);
  KeepColumnsOf(op, bindings, query);
  return query;
}

RemoteQuery PlanSql::Projection(Operator& op) {
  RemoteQuery query = Input(op);
  const bool only_picks = std::ranges::all_of(op.expressions, IsColumn);
  if (!only_picks) NestUnless(query.select.stage < Stage::kLimited || !IsNative(query), query, aliases_);
  ExpressionSql sql(context_, query);
  sql.AddColumns(op.children[0]->GetColumnBindings(), query.select.columns);
  query.select.columns.clear();
  for (const auto& expression : op.expressions) query.select.columns.push_back(sql(*expression));
  query.select.has_plain_columns &= only_picks;
  query.hides_rows |=
      SessionAccess::Of(context_).filtering_views.contains(op.Cast<duckdb::LogicalProjection>().table_index);
  return query;
}

RemoteQuery PlanSql::Aggregate(Operator& op) {
  const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
  const bool has_sets =
      aggregate.grouping_sets.size() > 1 || !aggregate.grouping_functions.empty() ||
      (aggregate.grouping_sets.size() == 1 && aggregate.grouping_sets[0].size() != aggregate.groups.size());
  RemoteQuery query = Input(op);
  PushOnlyIf(!has_sets || (IsNative(query) &&
                           std::ranges::all_of(aggregate.groups, [](const auto& key) { return !key->IsFoldable(); })));
  // Keys that have become the same text would be NULL together.
  if (has_sets) NestUnless(false, query, aliases_);
  const ExpressionSql sql = Extend(query, *op.children[0], Stage::kRows);
  Select& select = query.select;
  select.columns.clear();
  for (const auto& key : aggregate.groups) select.columns.push_back(sql.Key(*key));
  const auto keys = [&](const auto& numbers) {
    std::vector<std::string> chosen;
    chosen.reserve(numbers.size());
    for (const duckdb::idx_t number : numbers) chosen.push_back(select.columns.at(number));
    return '(' + beacon::Join(chosen, ", ") + ')';
  };
  std::vector<std::string> sets;
  for (const duckdb::GroupingSet& set : aggregate.grouping_sets) sets.push_back(keys(set));
  select.group_by =
      has_sets ? std::format("GROUPING SETS ({})", beacon::Join(sets, ", ")) : beacon::Join(select.columns, ", ");
  select.is_one_group = select.group_by.empty();
  for (const auto& call : op.expressions) select.columns.push_back(sql(*call));
  for (const auto& numbers : aggregate.grouping_functions) select.columns.push_back("GROUPING" + keys(numbers));
  select.stage = Stage::kGrouped;
  select.has_plain_columns = false;
  if (has_sets) select = select.Nested(aliases_);
  return query;
}

RemoteQuery PlanSql::Distinct(Operator& op) {
  const auto& distinct = op.Cast<duckdb::LogicalDistinct>();
  RemoteQuery query = Input(op);
  const ExpressionSql sql = Extend(query, *op.children[0], Stage::kRows);
  Select& select = query.select;
  const auto bindings = op.children[0]->GetColumnBindings();
  std::vector<bool> is_key(bindings.size());
  for (const auto& target : distinct.distinct_targets) {
    const auto found = IsColumn(target)
                           ? std::ranges::find(bindings, target->Cast<duckdb::BoundColumnRefExpression>().binding)
                           : bindings.end();
    if (found == bindings.end()) continue;
    is_key[found - bindings.begin()] = true;
    select.columns[found - bindings.begin()] = sql.Key(*target);
  }
  select.has_plain_columns = false;
  if (std::ranges::count(is_key, false) == 0 && !distinct.distinct_targets.empty()) {
    select.group_by = sql.Keys(distinct.distinct_targets);
    select.stage = Stage::kGrouped;
    return query;
  }
  PushOnlyIf(IsNative(query) && !distinct.distinct_targets.empty());
  select.distinct_on = sql.Keys(distinct.distinct_targets);
  if (distinct.order_by) select.order_by = sql.Order(distinct.order_by->orders);
  select = select.Nested(aliases_);
  return query;
}

RemoteQuery PlanSql::Window(Operator& op) {
  RemoteQuery query = Input(op);
  // Within a window, an aggregate would not show that it is one.
  const ExpressionSql sql = Extend(query, *op.children[0], Stage::kRows);
  for (const auto& window : op.expressions) query.select.columns.push_back(sql(*window));
  query.select.stage = Stage::kWindowed;
  query.select.has_plain_columns = false;
  return query;
}

RemoteQuery PlanSql::Order(Operator& op) {
  RemoteQuery query = Input(op);
  // The original sorts by an aggregate only under its name.
  const ExpressionSql sql = Extend(query, *op.children[0], IsNative(query) ? Stage::kGrouped : Stage::kRows);
  const auto* top = op.type == LogicalOperatorType::LOGICAL_TOP_N ? &op.Cast<duckdb::LogicalTopN>() : nullptr;
  query.select.order_by = sql.Order(top != nullptr ? top->orders : op.Cast<duckdb::LogicalOrder>().orders);
  query.select.stage = top != nullptr ? Stage::kLimited : Stage::kOrdered;
  if (top != nullptr) query.select.limit = std::format(" LIMIT {} OFFSET {}", top->limit, top->offset);
  KeepColumnsOf(op, op.children[0]->GetColumnBindings(), query);
  return query;
}

RemoteQuery PlanSql::Limit(Operator& op) {
  RemoteQuery query = Input(op);
  if (query.select.stage > Stage::kOrdered) NestUnless(false, query, aliases_);
  const auto add = [&](const char* keyword, const duckdb::BoundLimitNode& count) {
    if (count.Type() == duckdb::LimitNodeType::UNSET) return;
    PushOnlyIf(count.Type() == duckdb::LimitNodeType::CONSTANT_VALUE && count.GetConstantValue() < (uint64_t{1} << 62));
    query.select.limit += std::format(" {} {}", keyword, count.GetConstantValue());
  };
  add("LIMIT", op.Cast<duckdb::LogicalLimit>().limit_val);
  add("OFFSET", op.Cast<duckdb::LogicalLimit>().offset_val);
  query.select.stage = Stage::kLimited;
  return query;
}

RemoteQuery PlanSql::Constants(Operator& op) {
  constexpr size_t kMostRows = 1000;
  RemoteQuery query;
  if (op.type == LogicalOperatorType::LOGICAL_DUMMY_SCAN) {
    query.select = {.has_plain_columns = false, .columns = {"1"}};
    return query;
  }
  const auto& values = op.Cast<duckdb::LogicalExpressionGet>();
  PushOnlyIf(op.children[0]->type == LogicalOperatorType::LOGICAL_DUMMY_SCAN && values.expressions.size() <= kMostRows);
  const ExpressionSql sql(context_, query);
  std::vector<std::string> rows;
  for (const auto& row : values.expressions) rows.push_back('(' + sql.Keys(row) + ')');
  query.select = {.has_plain_columns = false, .from = std::format("(VALUES {}) AS v", beacon::Join(rows, ", "))};
  for (size_t i = 0; i < values.expr_types.size(); ++i) query.select.columns.push_back(std::format("v.col{}", i));
  query.select = query.select.Nested(aliases_);
  return query;
}

}  // namespace beacon
