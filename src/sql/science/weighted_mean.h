#pragma once

#include <array>

#include "sql/bound_expression.h"

// weighted_avg as two plain sums, for all that knows how to compute or to split those.
namespace beacon {

inline constexpr const char* kWeightedMean = "weighted_avg";

// Of the products, and of the weights that have a value.
std::array<duckdb::unique_ptr<duckdb::BoundAggregateExpression>, 2> WeightedSums(
    duckdb::ClientContext& context, const duckdb::BoundAggregateExpression& call);

ExpressionPointer MeanOfSums(duckdb::ClientContext& context, ExpressionPointer products, ExpressionPointer weights);

}  // namespace beacon
