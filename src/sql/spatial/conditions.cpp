#include "sql/spatial/conditions.h"

#include <cfloat>
#include <set>

#include "duckdb/common/types/geometry.hpp"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;
using Conditions = duckdb::vector<ExpressionPointer>;

const Conditions* ArgumentsOf(const Expression& expression, std::initializer_list<std::string_view> names) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return std::ranges::count(names, call.function.name) > 0 ? &call.children : nullptr;
}

// NULL unless it is a constant.
Value ValueOf(ClientContext& context, const Expression& expression) {
  Value value;
  const bool is_known =
      expression.IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
  return is_known ? value : Value();
}

// NaN unless it is.
double NumberOf(ClientContext& context, const Expression& expression) {
  const Value value = ValueOf(context, expression);
  return value.IsNull() || value.type() != LogicalType::DOUBLE ? NAN : value.GetValue<double>();
}

std::optional<geo::Rectangle> BoxOf(ClientContext& context, const Expression& geometry) {
  const Value value = ValueOf(context, geometry);
  if (value.IsNull() || value.type().id() != LogicalTypeId::GEOMETRY) return std::nullopt;
  auto extent = duckdb::GeometryExtent::Empty();
  duckdb::Geometry::GetExtent(duckdb::string_t(duckdb::StringValue::Get(value)), extent);
  return extent.HasXY() ? std::optional(geo::Rectangle{extent.x_min, extent.y_min, extent.x_max, extent.y_max})
                        : std::nullopt;
}

const Expression& WithoutCrs(const Expression& geometry) {
  if (const Conditions* arguments = ArgumentsOf(geometry, {"st_setsrid", "st_setcrs"}))
    return WithoutCrs(*(*arguments)[0]);
  if (geometry.GetExpressionClass() != ExpressionClass::BOUND_CAST) return geometry;
  const Expression& child = *geometry.Cast<duckdb::BoundCastExpression>().child;
  return child.return_type.id() == LogicalTypeId::GEOMETRY ? WithoutCrs(child) : geometry;
}

// ST_X(ST_Point(x, y)) is x.
const Expression& Plain(const Expression& coordinate) {
  for (const size_t axis : {0, 1}) {
    const Conditions* arguments = ArgumentsOf(coordinate, {axis == 0 ? "st_x" : "st_y"});
    if (const auto point = arguments != nullptr ? CoordinatesOf(*(*arguments)[0]) : std::nullopt)
      return *point->at(axis);
  }
  return coordinate;
}

// In the column's own type, which its statistics have.
void AddRange(const Expression& value, double least, double most, Conditions& conditions) {
  const bool is_float =
      WithoutWidening(value).return_type == LogicalType::FLOAT && std::abs(least) + std::abs(most) < FLT_MAX;
  const auto add = [&](ExpressionType comparison, double bound, float outwards) {
    conditions.push_back(duckdb::make_uniq<duckdb::BoundComparisonExpression>(
        comparison, (is_float ? WithoutWidening(value) : value).Copy(),
        BindConstant(is_float ? Value::FLOAT(std::nextafter(static_cast<float>(bound), outwards))
                              : Value::DOUBLE(bound))));
  };
  add(ExpressionType::COMPARE_GREATERTHANOREQUALTO, least, -HUGE_VALF);
  add(ExpressionType::COMPARE_LESSTHANOREQUALTO, most, HUGE_VALF);
}

void AddArc(ClientContext& context, const Expression& lon, double west, double east, Conditions& conditions) {
  constexpr double kSlack = 1e-6;
  const Conditions* turned = ArgumentsOf(lon, {"lon180", "lon360"});
  if (!(west <= east && east - west < 359)) return;
  conditions.push_back(BindCall(context, "lon_between", WithoutWidening(turned != nullptr ? *(*turned)[0] : lon).Copy(),
                                BindConstant(west - kSlack), BindConstant(east + kSlack)));
}

void AddForGeometry(ClientContext& context, const Conditions& arguments, Conditions& conditions) {
  const size_t constant = arguments[0]->IsFoldable() ? 0 : 1;
  const Expression& subject = *arguments[1 - constant];
  const std::optional<geo::Rectangle> own = BoxOf(context, *arguments[constant]);
  const double margin = arguments.size() > 2 ? NumberOf(context, *arguments[2]) * (1 + 1e-9) : 0;
  if (!own || !(margin >= 0 && margin < DBL_MAX)) return;
  const geo::Rectangle box{own->west - margin, own->south - margin, own->east + margin, own->north + margin};
  if (const auto point = CoordinatesOf(subject)) {
    AddBoxConditions(context, *(*point)[0], *(*point)[1], box, conditions);
  } else if (WithoutCrs(subject).GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
    const Value diagonal(std::format("LINESTRING({} {}, {} {})", box.west, box.south, box.east, box.north));
    ExpressionPointer test =
        BindCall(context, "st_intersects_extent", BindConstant(diagonal.DefaultCastAs(LogicalType::GEOMETRY())),
                 BindConstant(diagonal.DefaultCastAs(LogicalType::GEOMETRY())));
    // With no cast, which would hide the column from its statistics.
    test->Cast<duckdb::BoundFunctionExpression>().children[0] = WithoutCrs(subject).Copy();
    conditions.push_back(std::move(test));
  }
}

// For `value` within those bounds.
void AddForBounds(ClientContext& context, const Expression& value, double least, double most, Conditions& conditions) {
  if (const Conditions* quotient = ArgumentsOf(value, {"/"})) {
    const double divisor = NumberOf(context, *(*quotient)[1]);
    if (divisor > 0) AddForBounds(context, *(*quotient)[0], least * divisor, most * divisor, conditions);
  } else if (ArgumentsOf(value, {"lon180", "lon360"}) != nullptr) {
    const double start = ArgumentsOf(value, {"lon180"}) != nullptr ? -180 : 0;
    AddArc(context, value, std::fmax(least, start), std::fmin(most, start + 360), conditions);
  } else if (const Conditions* ends = ArgumentsOf(value, {"great_circle_distance"})) {
    const size_t fixed = (*ends)[0]->IsFoldable() && (*ends)[1]->IsFoldable() ? 0 : 2;
    const double lon = NumberOf(context, *(*ends)[fixed]);
    const double lat = NumberOf(context, *(*ends)[fixed + 1]);
    if (!std::isfinite(lon + lat + most)) return;
    const geo::Rectangle box = geo::AroundPoint(lon, lat, most);
    AddArc(context, Plain(*(*ends)[2 - fixed]), box.west, box.east, conditions);
    AddRange(Plain(*(*ends)[3 - fixed]), box.south, box.north, conditions);
  }
}

void AddImplied(ClientContext& context, const Expression& condition, Conditions& conditions) {
  ExpressionType type = condition.GetExpressionType();
  if (type == ExpressionType::CONJUNCTION_AND) {
    for (const auto& part : condition.Cast<duckdb::BoundConjunctionExpression>().children)
      AddImplied(context, *part, conditions);
    return;
  }
  const size_t count = conditions.size();
  const auto is_of_places = [](const Expression& value) {
    return ArgumentsOf(value, {"/", "lon180", "lon360", "great_circle_distance"}) != nullptr;
  };
  if (const Conditions* arguments = ArgumentsOf(
          condition, {"st_intersects", "st_contains", "st_within", "st_covers", "st_coveredby", "st_touches",
                      "st_overlaps", "st_crosses", "st_containsproperly", "st_equals", "st_dwithin"})) {
    AddForGeometry(context, *arguments, conditions);
  } else if (condition.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
    const auto& between = condition.Cast<duckdb::BoundBetweenExpression>();
    if (is_of_places(*between.input))
      AddForBounds(context, *between.input, NumberOf(context, *between.lower), NumberOf(context, *between.upper),
                   conditions);
  } else if (type >= ExpressionType::COMPARE_LESSTHAN && type <= ExpressionType::COMPARE_GREATERTHANOREQUALTO) {
    const auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
    const bool is_flipped = !is_of_places(*comparison.left);
    const Expression& value = is_flipped ? *comparison.right : *comparison.left;
    if (!is_of_places(value)) return;
    const double bound = NumberOf(context, is_flipped ? *comparison.left : *comparison.right);
    const bool is_upper =
        (type == ExpressionType::COMPARE_LESSTHAN || type == ExpressionType::COMPARE_LESSTHANOREQUALTO) != is_flipped;
    AddForBounds(context, value, is_upper ? NAN : bound, is_upper ? bound : NAN, conditions);
  }
  if (conditions.size() > count && condition.IsVolatile()) conditions.resize(count);
}

}  // namespace

std::optional<std::array<const Expression*, 2>> CoordinatesOf(const Expression& geometry) {
  const Conditions* arguments = ArgumentsOf(WithoutCrs(geometry), {"st_point", "st_makepoint"});
  if (arguments == nullptr || arguments->size() != 2) return std::nullopt;
  return std::array<const Expression*, 2>{(*arguments)[0].get(), (*arguments)[1].get()};
}

std::optional<geo::Arc> ArcOf(ClientContext& context, const Expression& condition) {
  const Conditions* arguments = ArgumentsOf(condition, {"lon_between"});
  if (arguments == nullptr || WithoutWidening(*(*arguments)[0]).GetExpressionClass() != ExpressionClass::BOUND_REF)
    return std::nullopt;
  const double west = NumberOf(context, *(*arguments)[1]);
  const double east = NumberOf(context, *(*arguments)[2]);
  return std::abs(west) + std::abs(east) < 1e6 ? std::optional(geo::Arc(west, east)) : std::nullopt;
}

std::optional<geo::Rectangle> ExtentOf(ClientContext& context, const Expression& condition) {
  const Conditions* arguments = ArgumentsOf(condition, {"st_intersects_extent", "&&"});
  for (size_t i = 0; arguments != nullptr && i < 2; ++i) {
    if (WithoutCrs(*(*arguments)[i]).GetExpressionClass() == ExpressionClass::BOUND_REF)
      return BoxOf(context, *(*arguments)[1 - i]);
  }
  return std::nullopt;
}

void AddBoxConditions(ClientContext& context, const Expression& x, const Expression& y, geo::Rectangle box,
                      Conditions& conditions) {
  if (ArgumentsOf(x, {"lon180", "lon360"}) != nullptr) {
    AddArc(context, x, box.west, box.east, conditions);
  } else {
    AddRange(x, box.west, box.east, conditions);
  }
  AddRange(y, box.south, box.north, conditions);
}

Conditions ImpliedConditions(ClientContext& context, const Expression& condition) {
  Conditions conditions;
  AddImplied(context, condition, conditions);
  return conditions;
}

void AddImpliedConditions(ClientContext& context, duckdb::LogicalOperator& plan) {
  for (const auto& child : plan.children) AddImpliedConditions(context, *child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_FILTER) return;
  Conditions implied;
  for (const auto& condition : plan.expressions) AddImplied(context, *condition, implied);
  std::ranges::move(implied, std::back_inserter(plan.expressions));
}

}  // namespace beacon
