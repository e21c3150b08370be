#include "sql/folded_aggregates.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>

#include "common/vectorized.h"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"

// DuckDB updates these aggregates a value at a time, each step waiting for the last. Here a whole vector is folded into
// one value first, and DuckDB's function is given that, so its states stay its own.
namespace beacon {
namespace {

using duckdb::idx_t;
using duckdb::LogicalTypeId;

constexpr size_t kLanes = 16;
constexpr size_t kFewestRows = 4 * kLanes;

template <typename T, typename Step>
T FoldInLanes(std::span<const T> values, T start, Step step) {
  return Vectorized([=] {
    std::array<T, kLanes> lanes{};
    lanes.fill(start);
    size_t i = 0;
    for (; i + kLanes <= values.size(); i += kLanes) {
#pragma GCC unroll 16
      for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = step(lanes[lane], values[i + lane]);
    }
    return std::accumulate(values.begin() + i, values.end(), std::accumulate(lanes.begin(), lanes.end(), start, step),
                           step);
  });
}

// Each fold gives nothing where only DuckDB's own order gives DuckDB's answer.
template <bool kIsCounted>
struct Sum {
  using Value = double;
  static constexpr bool kCountsRows = kIsCounted;

  static std::optional<double> Of(std::span<const double> values) {
    const double sum = FoldInLanes(values, 0.0, std::plus());
    return std::isfinite(sum) ? std::optional(sum) : std::nullopt;
  }
};

template <typename T, typename Before>
struct Extreme {
  using Value = T;
  static constexpr bool kCountsRows = false;

  static std::optional<T> Of(std::span<const T> values) {
    // NaN is the largest value in SQL, but no comparison sees it.
    if (std::isnan(FoldInLanes(values, T{}, std::plus()))) return std::nullopt;
    const T extreme =
        FoldInLanes(values, values[0], [](T best, T value) { return Before()(value, best) ? value : best; });
    return extreme == 0 ? *std::ranges::find(values, T{}) : extreme;  // Of -0 and 0, the first counts.
  }
};

template <typename Before>
struct Extreme<duckdb::string_t, Before> {
  using Value = duckdb::string_t;
  static constexpr bool kCountsRows = false;

  static std::optional<Value> Of(std::span<const Value> values) {
    const Value* extreme = values.data();
    for (size_t i = 1; i < values.size(); ++i) {
      // NOLINTNEXTLINE(*-memory-comparison): equal bytes are only a short cut.
      const bool is_repeat = std::memcmp(&values[i], &values[i - 1], sizeof(Value)) == 0;
      if (!is_repeat && Before()(values[i], *extreme)) extreme = &values[i];
    }
    return *extreme;
  }
};

template <typename Fold>
class Folded {
 public:
  static void Install(duckdb::AggregateFunction& function) {
    if (function.simple_update != Update) original_ = std::exchange(function.simple_update, Update);
  }

 private:
  using Value = Fold::Value;

  static std::optional<Value> FoldValid(duckdb::Vector& input, idx_t count, idx_t& valid) {
    duckdb::UnifiedVectorFormat rows;
    input.ToUnifiedFormat(count, rows);
    const auto* values = duckdb::UnifiedVectorFormat::GetData<Value>(rows);
    if (!rows.sel->IsSet() && rows.validity.CheckAllValid(count)) return Fold::Of({values, valid = count});
    std::array<Value, STANDARD_VECTOR_SIZE> gathered;  // NOLINT(*-member-init): only what is written is read.
    size_t size = 0;
    for (idx_t row = 0; row < count; ++row) {
      const idx_t index = rows.sel->get_index(row);
      gathered[size] = values[index];
      size += rows.validity.RowIsValid(index) ? 1 : 0;
    }
    return size > 0 ? Fold::Of({gathered.data(), valid = size}) : std::nullopt;
  }

  static void Update(duckdb::Vector* input, duckdb::AggregateInputData& data, idx_t input_count,
                     duckdb::data_ptr_t state, idx_t count) {
    const duckdb::aggregate_simple_update_t update = original_;
    const bool is_worth_it = count >= kFewestRows && count <= STANDARD_VECTOR_SIZE &&
                             input->GetVectorType() != duckdb::VectorType::CONSTANT_VECTOR;
    idx_t valid = 0;
    std::optional<Value> folded = is_worth_it ? FoldValid(*input, count, valid) : std::nullopt;
    if (!folded) {
      update(input, data, input_count, state, count);
      return;
    }
    duckdb::Vector one(input->GetType(), duckdb::data_ptr_cast(&*folded));
    one.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
    update(&one, data, 1, state, 1);
    if constexpr (Fold::kCountsRows) {
      *folded = 0;
      update(&one, data, 1, state, valid - 1);
    }
  }

  // The same for every query, as a fold stands for one function of one type.
  static inline std::atomic<duckdb::aggregate_simple_update_t> original_;
};

template <typename Before>
void InstallExtreme(duckdb::AggregateFunction& function, LogicalTypeId type) {
  if (type == LogicalTypeId::FLOAT) Folded<Extreme<float, Before>>::Install(function);
  if (type == LogicalTypeId::DOUBLE) Folded<Extreme<double, Before>>::Install(function);
  if (type == LogicalTypeId::VARCHAR) Folded<Extreme<duckdb::string_t, Before>>::Install(function);
}

void Install(duckdb::BoundAggregateExpression& aggregate) {
  duckdb::AggregateFunction& function = aggregate.function;
  // With ORDER BY, the user asks for one order of adding.
  if (aggregate.children.size() != 1 || aggregate.order_bys || aggregate.bind_info || function.simple_update == nullptr)
    return;
  const LogicalTypeId type = aggregate.children[0]->return_type.id();
  if (function.name == "sum" && type == LogicalTypeId::DOUBLE) Folded<Sum<false>>::Install(function);
  if (function.name == "avg" && type == LogicalTypeId::DOUBLE) Folded<Sum<true>>::Install(function);
  if (function.name == "min") InstallExtreme<std::less<>>(function, type);
  if (function.name == "max") InstallExtreme<std::greater<>>(function, type);
}

void InstallBelow(duckdb::LogicalOperator& op) {
  for (const auto& child : op.children) InstallBelow(*child);
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY ||
      !op.Cast<duckdb::LogicalAggregate>().groups.empty())
    return;
  for (const auto& expression : op.expressions) Install(expression->Cast<duckdb::BoundAggregateExpression>());
}

}  // namespace

void RegisterFoldedAggregates(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                              duckdb::unique_ptr<duckdb::LogicalOperator>& plan) { InstallBelow(*plan); };
  duckdb::OptimizerExtension::Register(config, rule);
}

}  // namespace beacon
