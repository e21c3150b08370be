#include "duckdb/planner/expression/bound_case_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "sql/science/doubles.h"
#include "sql/science/science.h"
#include "sql/science/weighted_mean.h"

namespace beacon {
namespace {

using duckdb::AggregateInputData;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::Vector;

struct WeightedMean {
  void Add(double value, double weight) { Combine({value * weight, weight}); }
  void Combine(const WeightedMean& other) { *this = {products + other.products, weights + other.weights}; }
  std::optional<double> Result() const { return weights != 0 ? std::optional(products / weights) : std::nullopt; }

  double products = 0;
  double weights = 0;
};

// Between the nearest levels on either side. Several values at one level count as their mean.
struct Interpolation {
  struct Side {
    void Combine(const Side& other) {
      if (other.distance == distance) *this = {distance, sum + other.sum, count + other.count};
      if (other.distance < distance) *this = other;
    }

    double distance = HUGE_VAL;
    double sum = 0;
    double count = 0;
  };

  void Add(double value, double level, double target, double widest = HUGE_VAL) {
    if (std::isnan(value) || !std::isfinite(level - target)) return;
    (level <= target ? before : after).Combine({std::abs(level - target), value, 1});
    widest_gap = std::min(widest_gap, widest);
  }

  void Combine(const Interpolation& other) {
    before.Combine(other.before);
    after.Combine(other.after);
    widest_gap = std::min(widest_gap, other.widest_gap);
  }

  std::optional<double> Result() const {
    if (before.distance == 0) return before.sum / before.count;
    const double gap = before.distance + after.distance;
    if (std::isinf(gap) || gap > widest_gap) return std::nullopt;
    const double first = before.sum / before.count;
    return first + (((after.sum / after.count) - first) * before.distance / gap);
  }

  Side before;
  Side after;
  double widest_gap = HUGE_VAL;
};

// Rows with a NULL are skipped.
template <typename State, size_t kCount>
struct OfDoubles {
  // A constant vector of states stands for all its rows.
  static State& StateAt(Vector& states, size_t row) {
    const bool is_constant = states.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
    return *reinterpret_cast<State**>(states.GetData())[is_constant ? 0 : row];
  }

  static void Update(Vector* inputs, AggregateInputData& /*data*/, idx_t /*columns*/, Vector& states, idx_t count) {
    const DoubleRows<kCount> rows(inputs, count);
    duckdb::UnifiedVectorFormat targets;
    states.ToUnifiedFormat(count, targets);
    for (size_t i = 0; i < count; ++i) {
      State* state = duckdb::UnifiedVectorFormat::GetData<State*>(targets)[targets.sel->get_index(i)];
      if (const auto row = rows[i]) std::apply([&](auto... values) { state->Add(values...); }, *row);
    }
  }

  static void Combine(Vector& parts, Vector& states, AggregateInputData& /*data*/, idx_t count) {
    for (size_t i = 0; i < count; ++i) StateAt(states, i).Combine(StateAt(parts, i));
  }

  static void Finalize(Vector& states, AggregateInputData& /*data*/, Vector& result, idx_t count, idx_t offset) {
    for (size_t i = 0; i < count; ++i) {
      const std::optional<double> value = StateAt(states, i).Result();
      duckdb::FlatVector::GetData<double>(result)[offset + i] = value.value_or(0);
      if (!value) duckdb::FlatVector::SetNull(result, offset + i, true);
    }
  }

  static duckdb::AggregateFunction Function(const char* name) {
    duckdb::AggregateFunction function(
        name, duckdb::vector<LogicalType>(kCount, LogicalType::DOUBLE), LogicalType::DOUBLE,
        duckdb::AggregateFunction::StateSize<State>,
        // NOLINTNEXTLINE(readability-non-const-parameter): placement new writes there.
        [](const duckdb::AggregateFunction&, duckdb::data_ptr_t state) { new (state) State; }, Update, Combine,
        Finalize, duckdb::FunctionNullHandling::DEFAULT_NULL_HANDLING);
    function.order_dependent = duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT;
    return function;
  }
};

}  // namespace

std::array<duckdb::unique_ptr<duckdb::BoundAggregateExpression>, 2> WeightedSums(
    duckdb::ClientContext& context, const duckdb::BoundAggregateExpression& call) {
  const auto sum = [&](ExpressionPointer value) {
    duckdb::vector<ExpressionPointer> arguments;
    arguments.push_back(std::move(value));
    auto aggregate = BindAggregate(context, "sum", std::move(arguments));
    if (call.filter) aggregate->filter = call.filter->Copy();
    return aggregate;
  };
  std::array sums{sum(BindCall(context, "*", call.children[0]->Copy(), call.children[1]->Copy())),
                  sum(call.children[1]->Copy())};
  sums[1]->filter = AndNotNull(WithoutWidening(*call.children[0]), call.filter.get());
  return sums;
}

ExpressionPointer MeanOfSums(duckdb::ClientContext& context, ExpressionPointer products, ExpressionPointer weights) {
  auto has_weight = duckdb::make_uniq<duckdb::BoundComparisonExpression>(duckdb::ExpressionType::COMPARE_NOTEQUAL,
                                                                         weights->Copy(), BindConstant(0.0));
  return duckdb::make_uniq<duckdb::BoundCaseExpression>(std::move(has_weight),
                                                        BindCall(context, "/", std::move(products), std::move(weights)),
                                                        BindConstant(duckdb::Value(LogicalType::DOUBLE)));
}

void RegisterScienceAggregates(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(OfDoubles<WeightedMean, 2>::Function(kWeightedMean));
  duckdb::AggregateFunctionSet interpolate("interpolate_at");
  interpolate.AddFunction(OfDoubles<Interpolation, 3>::Function("interpolate_at"));
  interpolate.AddFunction(OfDoubles<Interpolation, 4>::Function("interpolate_at"));
  loader.RegisterFunction(std::move(interpolate));
}

}  // namespace beacon
