#include "sql/split_aggregate.h"

#include <set>

#include "duckdb/function/aggregate_function.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "sql/arrays/reduce/inlining.h"
#include "sql/bound_expression.h"
#include "sql/science/weighted_mean.h"

namespace beacon {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ColumnBinding;
using duckdb::LogicalType;
using Expressions = duckdb::vector<ExpressionPointer>;

// Chan's update, which keeps its precision where the means are large and close.
struct Spread {
  struct State {
    double count;
    double mean;
    double squares;
  };

  static bool IgnoreNull() { return true; }
  template <typename S>
  static void Initialize(S& state) {
    state = {};
  }

  template <typename S, typename Self>
  static void Combine(const S& part, S& all, duckdb::AggregateInputData& /*input*/) {
    if (part.count == 0) return;
    const double distance = part.mean - all.mean;
    const double share = part.count / (all.count + part.count);
    all = {all.count + part.count, all.mean + (distance * share),
           all.squares + part.squares + (distance * distance * all.count * share)};
  }

  template <typename A, typename B, typename S, typename Self>
  static void Operation(S& state, const A& mean, const B& count, duckdb::AggregateBinaryInput& input) {
    Combine<S, Self>({count, mean, 0}, state, input.input);
  }

  template <typename T, typename S>
  static void Finalize(S& state, T& result, duckdb::AggregateFinalizeData& /*data*/) {
    result = state.squares;
  }
};

ExpressionPointer Column(const LogicalType& type, duckdb::idx_t table, size_t column) {
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, ColumnBinding(table, column));
}

// The aggregates on each branch, those that merge them, and from these the value of each that was asked for.
class Split {
 public:
  Split(duckdb::Binder& binder, size_t keys)
      : context_(binder.context),
        keys_(keys),
        union_index(binder.GenerateTableIndex()),
        merge_index(binder.GenerateTableIndex()) {}

  // Null if it has no parts.
  ExpressionPointer ValueOf(const BoundAggregateExpression& call) {
    static const std::set<std::string> own_merges{"min",      "max",     "sum",     "product", "any_value",
                                                  "bool_and", "bool_or", "bit_and", "bit_or",  "bit_xor"};
    static const std::set<std::string> spreads{"var_pop", "var_samp",   "variance",
                                               "stddev",  "stddev_pop", "stddev_samp"};
    const std::string& name = call.function.name;
    if (call.IsDistinct() || call.order_bys || call.IsVolatile()) return nullptr;
    if (name == kWeightedMean) {
      const auto sums = WeightedSums(context_, call);
      ExpressionPointer products = ValueOf(*sums[0]);
      return MeanOfSums(context_, std::move(products), ValueOf(*sums[1]));
    }
    if (call.children.size() > 1) return nullptr;
    if (name == "count" || name == "count_star") {
      auto count = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_COALESCE,
                                                                      LogicalType::BIGINT);
      count->children.push_back(BindCast(context_, Merge("sum", Part(name, call)), LogicalType::BIGINT));
      count->children.push_back(BindConstant(duckdb::Value::BIGINT(0)));
      return count;
    }
    if (own_merges.contains(name)) return Merge(name, Part(name, call));
    if ((name == "avg" || name == "mean") && call.children[0]->return_type.IsNumeric())
      return BindCall(context_, "/", Real(Merge("sum", Part("sum", call))), Real(Merge("sum", Part("count", call))));
    return spreads.contains(name) ? Variance(call) : nullptr;
  }

 private:
  ExpressionPointer Real(ExpressionPointer value) const {
    return BindCast(context_, std::move(value), LogicalType::DOUBLE);
  }

  ExpressionPointer Part(const std::string& name, const BoundAggregateExpression& call) {
    Expressions arguments;
    for (const auto& argument : call.children) arguments.push_back(argument->Copy());
    auto part = BindAggregate(context_, name, std::move(arguments));
    if (call.filter) part->filter = call.filter->Copy();
    parts.push_back(std::move(part));
    return Column(parts.back()->return_type, union_index, keys_ + parts.size() - 1);
  }

  ExpressionPointer Merge(const std::string& name, ExpressionPointer first, ExpressionPointer second = nullptr) {
    Expressions arguments;
    arguments.push_back(std::move(first));
    if (second) arguments.push_back(std::move(second));
    merges.push_back(BindAggregate(context_, name, std::move(arguments)));
    return Column(merges.back()->return_type, merge_index, merges.size() - 1);
  }

  ExpressionPointer Variance(const BoundAggregateExpression& call) {
    const std::string& name = call.function.name;
    const ExpressionPointer count = Real(Part("count", call));
    ExpressionPointer within = Merge("sum", BindCall(context_, "*", Part("var_pop", call), count->Copy()));
    ExpressionPointer squares =
        BindCall(context_, "+", std::move(within), Merge("beacon_spread", Part("avg", call), count->Copy()));
    ExpressionPointer freedom =
        BindCall(context_, "-", Merge("sum", count->Copy()), BindConstant(name.ends_with("_pop") ? 0.0 : 1.0));
    ExpressionPointer value = BindCall(context_, "/", std::move(squares), freedom->Copy());
    if (name.starts_with("std")) value = BindCall(context_, "sqrt", std::move(value));
    auto has_enough = duckdb::make_uniq<duckdb::BoundComparisonExpression>(duckdb::ExpressionType::COMPARE_GREATERTHAN,
                                                                           std::move(freedom), BindConstant(0.0));
    return duckdb::make_uniq<duckdb::BoundCaseExpression>(std::move(has_enough), std::move(value),
                                                          BindConstant(duckdb::Value(LogicalType::DOUBLE)));
  }

  duckdb::ClientContext& context_;
  size_t keys_;

 public:
  const duckdb::idx_t union_index;
  const duckdb::idx_t merge_index;
  Expressions parts;
  Expressions merges;
};

}  // namespace

SplitAggregate::SplitAggregate(duckdb::Binder& binder, const duckdb::LogicalAggregate& aggregate) : binder_(binder) {
  const size_t keys = aggregate.groups.size();
  const duckdb::idx_t key_index = binder.GenerateTableIndex();
  Split split(binder, keys);
  for (size_t i = 0; i < keys; ++i) values_.push_back(Column(aggregate.groups[i]->return_type, key_index, i));
  for (const auto& call : aggregate.expressions) {
    ExpressionPointer value = split.ValueOf(call->Cast<BoundAggregateExpression>());
    if (!value) {
      obstacle = call->ToString();
      return;
    }
    values_.push_back(BindCast(binder.context, std::move(value), call->return_type));
  }
  if (!aggregate.grouping_functions.empty() || values_.empty()) obstacle = "its grouping";
  auto merge = duckdb::make_uniq<duckdb::LogicalAggregate>(key_index, split.merge_index, std::move(split.merges));
  for (size_t i = 0; i < keys; ++i)
    merge->groups.push_back(Column(aggregate.groups[i]->return_type, split.union_index, i));
  merge->grouping_sets = aggregate.grouping_sets;
  merge_ = std::move(merge);
  parts = std::move(split.parts);
  input_index = split.union_index;
}

void SplitAggregate::Replace(Plan& plan, Plan& place, Plan input) {
  merge_->AddChild(std::move(input));
  ReplaceOperator(plan, place, place->GetColumnBindings(), binder_.GenerateTableIndex(), std::move(values_),
                  std::move(merge_));
}

void RegisterSpread(duckdb::ExtensionLoader& loader) {
  auto function = duckdb::AggregateFunction::BinaryAggregate<Spread::State, double, double, double, Spread>(
      LogicalType::DOUBLE, LogicalType::DOUBLE, LogicalType::DOUBLE);
  function.name = "beacon_spread";
  loader.RegisterFunction(std::move(function));
}

}  // namespace beacon
