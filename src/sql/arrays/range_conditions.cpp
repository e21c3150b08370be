#include "sql/arrays/range_conditions.h"

#include <algorithm>

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/terms/formula.h"
#include "sql/spatial/conditions.h"

namespace beacon {
namespace {

using duckdb::BoundReferenceExpression;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Flags = std::vector<uint8_t>;

bool IsZonelessTime(const LogicalType& type) {
  return type.id() == LogicalTypeId::TIMESTAMP || type.id() == LogicalTypeId::TIMESTAMP_NS ||
         type.id() == LogicalTypeId::DATE;
}

// The column of which `expression` is a function that never falls, and is NULL just where the column is. Or null.
const BoundReferenceExpression* RisesWith(const Expression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_REF)
    return &expression.Cast<BoundReferenceExpression>();
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const auto& cast = expression.Cast<duckdb::BoundCastExpression>();
    const LogicalType& from = cast.child->return_type;
    const bool keeps_order = (from.IsNumeric() && cast.return_type.IsNumeric()) ||
                             (IsZonelessTime(from) && IsZonelessTime(cast.return_type));
    return keeps_order && !cast.try_cast ? RisesWith(*cast.child) : nullptr;
  }
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  const std::string& name = call.function.name;
  const bool rounds = call.children.size() == 1 && (name == "floor" || name == "ceil");
  const bool truncates = (name == "year" || (name == "date_trunc" && call.children[0]->IsFoldable())) &&
                         IsZonelessTime(call.children.back()->return_type);
  return rounds || truncates ? RisesWith(*call.children.back()) : nullptr;
}

// False if the range is not of a type that the column holds in the same order.
bool SetBound(const ValueRange& range, bool is_max, size_t row, duckdb::Vector& bounds) {
  const LogicalType& type = bounds.GetType();
  duckdb::FlatVector::SetNull(bounds, row, true);
  if (!range.is_known || !range.has_values) return range.is_known;
  const bool is_number = range.type <= ValueType::kBool;
  if (is_number ? !(type.IsNumeric() || type.id() == LogicalTypeId::BOOLEAN) || type.id() == LogicalTypeId::HUGEINT
                : type != ToLogicalType({range.type})) {
    return false;
  }
  duckdb::FlatVector::SetNull(bounds, row, false);
  if (range.is_text()) {
    const std::string& text = is_max ? range.max_text : range.min_text;
    duckdb::FlatVector::GetData<duckdb::string_t>(bounds)[row] = {text.data(), static_cast<uint32_t>(text.size())};
    return true;
  }
  VisitNumber(ElementTypeOf(type), [&]<typename T>(T) {
    reinterpret_cast<T*>(bounds.GetData())[row] = static_cast<T>(is_max ? range.max : range.min);
  });
  return true;
}

class RangeTester {
 public:
  RangeTester(duckdb::ClientContext& context, const Expression& condition, const RangesBySlot& ranges, size_t count)
      : context_(context), ranges_(ranges), count_(count) {
    duckdb::vector<LogicalType> types;
    duckdb::ExpressionIterator::VisitExpression<BoundReferenceExpression>(condition, [&](const auto& column) {
      types.resize(std::max<size_t>(types.size(), column.index + 1), LogicalType::BOOLEAN);
      types[column.index] = column.return_type;
    });
    for (const bool is_max : {false, true}) {
      duckdb::DataChunk& bounds = is_max ? maxima_ : minima_;
      if (!types.empty()) bounds.Initialize(duckdb::Allocator::DefaultAllocator(), types);
      bounds.SetCardinality(count);
      for (const size_t slot : SlotsOf(condition)) {
        Flags& known = is_known_[slot];
        known.resize(count);
        for (size_t i = 0; i < count; ++i)
          known[i] = SetBound(ranges.at(slot)[i], is_max, i, bounds.data[slot]) ? 1 : 0;
      }
    }
  }

  Flags MayHold(const Expression& condition) {
    const ExpressionType type = condition.GetExpressionType();
    if (condition.GetExpressionClass() == ExpressionClass::BOUND_CONJUNCTION) {
      const bool is_and = type == ExpressionType::CONJUNCTION_AND;
      Flags may(count_, is_and ? 1 : 0);
      for (const auto& part : condition.Cast<duckdb::BoundConjunctionExpression>().children)
        Combine(MayHold(*part), is_and, may);
      return may;
    }
    Flags may = WhereOneValued(condition);
    if (condition.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
      Combine(MayCompare(type, *comparison.left, *comparison.right), true, may);
      Combine(MayCompare(duckdb::FlipComparisonExpression(type), *comparison.right, *comparison.left), true, may);
    } else if (condition.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
      const auto& between = condition.Cast<duckdb::BoundBetweenExpression>();
      Combine(MayCompare(between.LowerComparisonType(), *between.input, *between.lower), true, may);
      Combine(MayCompare(between.UpperComparisonType(), *between.input, *between.upper), true, may);
    } else if (condition.GetExpressionClass() == ExpressionClass::BOUND_OPERATOR) {
      Combine(MayOperate(condition.Cast<duckdb::BoundOperatorExpression>()), true, may);
    } else if (const std::optional<geo::Arc> arc = ArcOf(context_, condition)) {
      Combine(MayMeet(*arc, SlotsOf(condition)[0]), true, may);
    }
    return may;
  }

 private:
  static void Combine(const Flags& more, bool is_and, Flags& flags) {
    for (size_t i = 0; i < flags.size(); ++i) flags[i] = is_and ? flags[i] & more[i] : flags[i] | more[i];
  }

  // The condition on the lower or the upper ends, where `is_decisive`. Elsewhere, and if it raises an error, 1.
  Flags Evaluate(const Expression& condition, duckdb::DataChunk& bounds, const Flags& is_decisive) {
    Flags holds(count_, 1);
    if (std::ranges::find(is_decisive, 1) == is_decisive.end()) return holds;
    duckdb::Vector result(LogicalType::BOOLEAN);
    try {
      duckdb::ExpressionExecutor(context_, condition).ExecuteExpression(bounds, result);
    } catch (const duckdb::Exception&) {
      return holds;
    }
    result.Flatten(count_);
    const auto* truth = duckdb::FlatVector::GetData<bool>(result);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(result);
    for (size_t i = 0; i < count_; ++i) holds[i] = is_decisive[i] == 0 || (validity.RowIsValid(i) && truth[i]) ? 1 : 0;
    return holds;
  }

  // Any condition at all can be decided where each of its columns has one value, as a profile's position has.
  Flags WhereOneValued(const Expression& condition) {
    Flags is_decisive(count_, 1);
    for (const size_t slot : SlotsOf(condition)) {
      Combine(is_known_[slot], true, is_decisive);
      const std::span<const ValueRange> ranges = ranges_.at(slot);
      // A range does not tell 0 from -0, but 1 / x does.
      const auto is_float_zero = [](const ValueRange& range) {
        return range.has_values && range.min == 0 &&
               (range.type == ValueType::kFloat32 || range.type == ValueType::kFloat64);
      };
      for (size_t i = 0; i < count_; ++i)
        is_decisive[i] &= ranges[i].is_one_value() && !is_float_zero(ranges[i]) ? 1 : 0;
    }
    return Evaluate(condition, minima_, is_decisive);
  }

  Flags MayCompare(ExpressionType type, const Expression& value, const Expression& constant) {
    const BoundReferenceExpression* column = constant.IsFoldable() ? RisesWith(value) : nullptr;
    const auto at = [&](ExpressionType comparison, duckdb::DataChunk& bounds) {
      return Evaluate(duckdb::BoundComparisonExpression(comparison, value.Copy(), constant.Copy()), bounds,
                      is_known_[column->index]);
    };
    Flags may(count_, 1);
    if (column == nullptr) return may;
    if (type == ExpressionType::COMPARE_LESSTHAN || type == ExpressionType::COMPARE_LESSTHANOREQUALTO)
      return at(type, minima_);
    if (type == ExpressionType::COMPARE_GREATERTHAN || type == ExpressionType::COMPARE_GREATERTHANOREQUALTO)
      return at(type, maxima_);
    if (type == ExpressionType::COMPARE_EQUAL) {
      may = at(ExpressionType::COMPARE_LESSTHANOREQUALTO, minima_);
      Combine(at(ExpressionType::COMPARE_GREATERTHANOREQUALTO, maxima_), true, may);
    }
    return may;
  }

  Flags MayMeet(const geo::Arc& arc, size_t slot) {
    Flags may(count_);
    for (size_t i = 0; i < count_; ++i) {
      const ValueRange& range = ranges_.at(slot)[i];
      may[i] = is_known_[slot][i] == 0 || arc.MayMeet(static_cast<double>(range.min), static_cast<double>(range.max))
                   ? 1
                   : 0;
    }
    return may;
  }

  Flags MayOperate(const duckdb::BoundOperatorExpression& condition) {
    constexpr size_t kMaxListed = 256;
    const ExpressionType type = condition.GetExpressionType();
    const BoundReferenceExpression* column = condition.children.empty() ? nullptr : RisesWith(*condition.children[0]);
    Flags may(count_, 1);
    if (column == nullptr) return may;
    if (type == ExpressionType::COMPARE_IN && condition.children.size() <= kMaxListed) {
      may.assign(count_, 0);
      for (size_t i = 1; i < condition.children.size(); ++i) {
        Combine(MayCompare(ExpressionType::COMPARE_EQUAL, *condition.children[0], *condition.children[i]), false, may);
      }
    } else if (type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_IS_NOT_NULL) {
      std::ranges::transform(ranges_.at(column->index), may.begin(), [&](const ValueRange& range) {
        return !range.is_known || (type == ExpressionType::OPERATOR_IS_NULL ? range.has_nulls : range.has_values);
      });
    }
    return may;
  }

  duckdb::ClientContext& context_;
  const RangesBySlot& ranges_;
  size_t count_;
  duckdb::DataChunk minima_;
  duckdb::DataChunk maxima_;
  std::map<size_t, Flags> is_known_;
};

}  // namespace

void TestRanges(duckdb::ClientContext& context, const Expression& condition, const RangesBySlot& ranges,
                std::span<uint8_t> keep) {
  const Flags may = RangeTester(context, condition, ranges, keep.size()).MayHold(condition);
  std::ranges::transform(keep, may, keep.begin(), std::bit_and<>());
}

}  // namespace beacon
