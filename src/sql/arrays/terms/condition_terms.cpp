#include <optional>

#include "duckdb/planner/expression/bound_between_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "duckdb/planner/expression/bound_conjunction_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "sql/arrays/terms/term.h"

namespace beacon {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using Conditions = std::vector<std::unique_ptr<ConditionTerm>>;

class AllOf final : public ConditionTerm {
 public:
  AllOf(const TermContext& context, Conditions parts) : rows_(context.rows), parts_(std::move(parts)) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    for (const auto& part : parts_) {
      if (AnyRow(wanted, rows_.size())) wanted = part->Filter(wanted);
    }
    return wanted;
  }

 private:
  const TileColumns& rows_;
  Conditions parts_;
};

class AnyOf final : public ConditionTerm {
 public:
  AnyOf(const TermContext& context, Conditions parts) : rows_(context.rows), parts_(std::move(parts)) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    const uint8_t* undecided = wanted;
    for (const auto& part : parts_) {
      if (AnyRow(undecided, count)) undecided = OnlyFirst(undecided, part->Filter(undecided), count, undecided_);
    }
    return OnlyFirst(wanted, undecided, count, result_);
  }

 private:
  const TileColumns& rows_;
  Conditions parts_;
  RowMask undecided_;
  RowMask result_;
};

class ComparisonTerm final : public ConditionTerm {
 public:
  ComparisonTerm(const TermContext& context, Comparison comparison, const Expression& left, const Expression& right)
      : rows_(context.rows),
        comparison_(comparison),
        left_(CompileNumber(context, left)),
        right_(CompileNumber(context, right)) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    const Numbers left = left_->Evaluate(wanted);
    const Numbers right = right_->Evaluate(wanted);
    const uint8_t* present = Both(Both(wanted, left.present, count, present_), right.present, count, present_);
    Compare(comparison_, AsDoubles(left, count, left_values_), AsDoubles(right, count, right_values_), present, count,
            result_.data());
    return result_.data();
  }

 private:
  const TileColumns& rows_;
  Comparison comparison_;
  std::unique_ptr<NumberTerm> left_;
  std::unique_ptr<NumberTerm> right_;
  BatchOf<double> left_values_;
  BatchOf<double> right_values_;
  RowMask present_;
  RowMask result_;
};

class NullTest final : public ConditionTerm {
 public:
  NullTest(const TermContext& context, const Expression& value, bool wants_null)
      : rows_(context.rows), value_(CompileNumber(context, value)), wants_null_(wants_null) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    return (wants_null_ ? OnlyFirst : Both)(wanted, value_->Evaluate(wanted).present, rows_.size(), result_);
  }

 private:
  const TileColumns& rows_;
  std::unique_ptr<NumberTerm> value_;
  bool wants_null_;
  RowMask result_;
};

// Any other boolean expression.
class TruthTest final : public ConditionTerm {
 public:
  TruthTest(const TermContext& context, const Expression& value)
      : rows_(context.rows), value_(CompileNumber(context, value)) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    const Numbers truth = value_->Evaluate(wanted);
    const uint8_t* present = Both(wanted, truth.present, count, present_);
    if (truth.type == ElementType::kBool) return Both(present, truth.data, count, result_);
    Compare(Comparison::kNotEqual, AsDoubles(truth, count, values_), zeros_.data(), present, count, result_.data());
    return result_.data();
  }

 private:
  const TileColumns& rows_;
  std::unique_ptr<NumberTerm> value_;
  BatchOf<double> values_;
  BatchOf<double> zeros_;
  RowMask present_;
  RowMask result_;
};

// Null unless it is a plain comparison of numbers.
std::unique_ptr<ConditionTerm> CompileComparison(const TermContext& context, ExpressionType type,
                                                 const Expression& left, const Expression& right) {
  if (!FitsDouble(left.return_type) || !FitsDouble(right.return_type)) return nullptr;
  switch (type) {
    case ExpressionType::COMPARE_EQUAL:
      return std::make_unique<ComparisonTerm>(context, Comparison::kEqual, left, right);
    case ExpressionType::COMPARE_NOTEQUAL:
      return std::make_unique<ComparisonTerm>(context, Comparison::kNotEqual, left, right);
    case ExpressionType::COMPARE_LESSTHAN:
      return std::make_unique<ComparisonTerm>(context, Comparison::kLess, left, right);
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return std::make_unique<ComparisonTerm>(context, Comparison::kLessOrEqual, left, right);
    case ExpressionType::COMPARE_GREATERTHAN:
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      // NOLINTNEXTLINE(readability-suspicious-call-argument)
      return CompileComparison(context, duckdb::FlipComparisonExpression(type), right, left);
    default:
      return nullptr;
  }
}

std::unique_ptr<ConditionTerm> CompileStructured(const TermContext& context, const Expression& expression) {
  const ExpressionType type = expression.GetExpressionType();
  Conditions parts;
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONJUNCTION) {
    for (const auto& child : expression.Cast<duckdb::BoundConjunctionExpression>().children) {
      parts.push_back(CompileCondition(context, *child));
    }
    if (type == ExpressionType::CONJUNCTION_OR) return std::make_unique<AnyOf>(context, std::move(parts));
    return std::make_unique<AllOf>(context, std::move(parts));
  }
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
    const auto& comparison = expression.Cast<duckdb::BoundComparisonExpression>();
    return CompileComparison(context, type, *comparison.left, *comparison.right);
  }
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
    const auto& between = expression.Cast<duckdb::BoundBetweenExpression>();
    parts.push_back(CompileComparison(context, between.LowerComparisonType(), *between.input, *between.lower));
    parts.push_back(CompileComparison(context, between.UpperComparisonType(), *between.input, *between.upper));
    return parts[0] && parts[1] ? std::make_unique<AllOf>(context, std::move(parts)) : nullptr;
  }
  if (type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_IS_NOT_NULL) {
    const Expression& value = *expression.Cast<duckdb::BoundOperatorExpression>().children[0];
    if (!FitsDouble(value.return_type)) return nullptr;
    return std::make_unique<NullTest>(context, value, type == ExpressionType::OPERATOR_IS_NULL);
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<ConditionTerm> CompileCondition(const TermContext& context, const Expression& expression) {
  if (auto term = CompileStructured(context, expression)) return term;
  return std::make_unique<TruthTest>(context, expression);
}

}  // namespace beacon
