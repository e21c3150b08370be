#include <algorithm>

#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_distinct.hpp"
#include "sql/arrays/reduce/inlining.h"
#include "sql/arrays/reduce/reduce_function.h"
#include "sql/arrays/reduce/rules.h"
#include "sql/science/weighted_mean.h"

namespace beacon {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::unique_ptr;

// Turns the expressions of an operator over `input` into a Reduction, and into outputs over its result.
class Translation {
 public:
  Translation(duckdb::ClientContext& context, const LogicalOperator& input, const duckdb::LogicalGet& scan,
              duckdb::idx_t table_index)
      : context_(context), input_(input), scan_(scan), table_index_(table_index) {}

  bool AddKeyOutput(const Expression& expression, bool may_be_new) {
    unique_ptr<Expression> output = OverScan(expression);
    if (!output) return false;
    unique_ptr<Expression>& key = WithinCompression(output);
    Expressions& keys = reduction->keys;
    const size_t index =
        std::ranges::find_if(keys, [&](const auto& known) { return known->Equals(*key); }) - keys.begin();
    if (index == keys.size()) {
      if (!may_be_new) return false;
      keys.push_back(key->Copy());
    }
    key = Column(keys[index]->return_type, index);
    outputs.push_back(std::move(output));
    return true;
  }

  // After all the keys.
  bool AddAggregateOutput(const Expression& expression) {
    const unique_ptr<Expression> aggregate = OverScan(expression);
    return aggregate && outputs.emplace_back(AddAggregate(aggregate->Cast<duckdb::BoundAggregateExpression>()));
  }

  std::shared_ptr<Reduction> reduction = std::make_shared<Reduction>();
  duckdb::vector<unique_ptr<Expression>> outputs;

 private:
  // Its value, or null.
  unique_ptr<Expression> AddAggregate(const duckdb::BoundAggregateExpression& call) {
    if (call.function.name == kWeightedMean && !call.IsDistinct()) {
      const auto sums = WeightedSums(context_, call);
      unique_ptr<Expression> products = AddAggregate(*sums[0]);
      return MeanOfSums(context_, std::move(products), AddAggregate(*sums[1]));
    }
    if (!reduction->AddAggregate(call)) return nullptr;
    return Column(call.return_type, reduction->keys.size() + reduction->aggregates.size() - 1);
  }

  unique_ptr<Expression> OverScan(const Expression& expression) const {
    const unique_ptr<Expression> inlined = Inline(expression, input_);
    if (inlined) inlined->ClearAlias();
    return inlined ? OverColumns(*inlined, scan_) : nullptr;
  }

  unique_ptr<Expression> Column(const duckdb::LogicalType& type, size_t index) const {
    return duckdb::make_uniq<BoundColumnRefExpression>(type, duckdb::ColumnBinding(table_index_, index));
  }

  duckdb::ClientContext& context_;
  const LogicalOperator& input_;
  const duckdb::LogicalGet& scan_;
  duckdb::idx_t table_index_;
};

bool Translate(const duckdb::LogicalAggregate& op, Translation& translation) {
  const bool is_plain = op.grouping_functions.empty() && op.grouping_sets.size() <= 1 &&
                        (op.grouping_sets.empty() || op.grouping_sets[0].size() == op.groups.size());
  return is_plain &&
         std::ranges::all_of(op.groups, [&](const auto& key) { return translation.AddKeyOutput(*key, true); }) &&
         std::ranges::all_of(op.expressions, [&](const auto& call) { return translation.AddAggregateOutput(*call); });
}

bool Translate(duckdb::LogicalDistinct& op, Translation& translation) {
  if (!std::ranges::all_of(op.distinct_targets,
                           [&](const auto& key) { return translation.AddKeyOutput(*key, true); })) {
    return false;
  }
  translation.outputs.clear();
  op.ResolveOperatorTypes();
  const duckdb::vector<duckdb::ColumnBinding> columns = op.GetColumnBindings();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!translation.AddKeyOutput(BoundColumnRefExpression(op.types[i], columns[i]), false)) return false;
  }
  return true;
}

}  // namespace

void ReduceInScan(duckdb::Binder& binder, unique_ptr<LogicalOperator>& plan, unique_ptr<LogicalOperator>& op) {
  const bool is_distinct = op->type == LogicalOperatorType::LOGICAL_DISTINCT;
  if (!is_distinct && op->type != LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  LogicalOperator& below = *BelowProjections(op->children[0]);
  const ScanBinding* source = ScanBindingOf(below);
  if (source == nullptr) return;
  const auto& scan = below.Cast<duckdb::LogicalGet>();
  if (HasBindingTableFilter(scan)) return;

  const duckdb::idx_t table_index = binder.GenerateTableIndex();
  Translation translation(binder.context, *op->children[0], scan, table_index);
  const bool qualifies = is_distinct ? Translate(op->Cast<duckdb::LogicalDistinct>(), translation)
                                     : Translate(op->Cast<duckdb::LogicalAggregate>(), translation);
  if (!qualifies || translation.outputs.empty()) return;
  translation.reduction->source = source->Clone();
  if (!translation.reduction->Plan(binder.context)) return;
  ReplaceOperator(plan, op, op->GetColumnBindings(), binder.GenerateTableIndex(), std::move(translation.outputs),
                  ReducingScan(translation.reduction, scan, table_index));
}

}  // namespace beacon
