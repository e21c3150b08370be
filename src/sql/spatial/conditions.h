#pragma once

#include <optional>

#include "duckdb/planner/logical_operator.hpp"
#include "geo/sphere.h"
#include "sql/bound_expression.h"

// What conditions on places say of their coordinates.
namespace beacon {

// The x and y of a call of ST_Point.
std::optional<std::array<const duckdb::Expression*, 2>> CoordinatesOf(const duckdb::Expression& geometry);

// lon_between on a column, with constant edges.
std::optional<geo::Arc> ArcOf(duckdb::ClientContext& context, const duckdb::Expression& condition);

// ST_Intersects_Extent of a column and a constant.
std::optional<geo::Rectangle> ExtentOf(duckdb::ClientContext& context, const duckdb::Expression& condition);

// Adds conditions that prune by ranges, and hold wherever the point is in the box.
void AddBoxConditions(duckdb::ClientContext& context, const duckdb::Expression& x, const duckdb::Expression& y,
                      geo::Rectangle box, duckdb::vector<ExpressionPointer>& conditions);

// Such conditions that follow from `condition`.
duckdb::vector<ExpressionPointer> ImpliedConditions(duckdb::ClientContext& context,
                                                    const duckdb::Expression& condition);

// Adds those to each filter of the plan.
void AddImpliedConditions(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

}  // namespace beacon
