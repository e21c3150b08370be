#pragma once

#include <optional>
#include <string_view>

#include "cf/model_label.h"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"

namespace beacon {

// Reads "2000-2-30", "2000-02-30T06:00" and the like. Empty if no model calendar has that date.
std::optional<DateLabel> ParseModelTime(std::string_view text);

void RegisterModelTimeCasts(duckdb::ExtensionLoader& loader);

// Completes a bound cast to or from the type, and leaves any other alone.
// It sends a cast from MODEL_TIMESTAMP to a real date or timestamp through text, which checks that the date exists.
// No direct cast is registered: the optimizer would take it for invertible, and turn `t::DATE = d` into `t = d`.
void RouteModelTimeCast(duckdb::ClientContext& context, duckdb::BoundCastExpression& cast);

}  // namespace beacon
