#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "duckdb/planner/expression/bound_case_expression.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/terms/formula.h"
#include "sql/arrays/terms/term.h"

namespace beacon {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::LogicalType;

// DuckDB computes the value of each wanted row.
class FormulaTerm : public NumberTerm {
 public:
  FormulaTerm(const TermContext& context, const Expression& expression)
      : rows_(context.rows),
        formula_(context.client, expression, &context),
        type_(ElementTypeOf(expression.return_type)) {}

  Numbers Evaluate(const uint8_t* wanted) override {
    duckdb::Vector& result = formula_.Evaluate(rows_, wanted);
    const size_t count = formula_.count();
    result.Flatten(count);
    Numbers numbers{.type = type_, .data = result.GetData()};
    if (const uint64_t* validity = duckdb::FlatVector::Validity(result).GetData()) {
      MaskOfBits(validity, count, dense_present_);
      numbers.present = dense_present_.data();
    }
    if (count == rows_.size()) return numbers;
    VisitNumber(type_, [&]<typename T>(T) {
      for (size_t i = 0; i < count; ++i) {
        reinterpret_cast<T*>(spread_.data())[formula_.rows()[i]] = numbers.as<T>()[i];
        present_[formula_.rows()[i]] = numbers.present[i];
      }
    });
    return {.type = type_, .data = spread_.data(), .present = present_.data()};
  }

 protected:
  TileColumns& rows() { return rows_; }

 private:
  TileColumns& rows_;
  Formula formula_;
  ElementType type_;
  RowMask dense_present_;
  alignas(64) std::array<uint8_t, kBatchRows * sizeof(double)> spread_{};
  RowMask present_;
};

// A column, straight from its chunks where it can be.
class ColumnTerm final : public FormulaTerm {
 public:
  ColumnTerm(const TermContext& context, const duckdb::BoundReferenceExpression& column)
      : FormulaTerm(context, column), slot_(column.index), takes_any_type_(FitsDouble(column.return_type)) {}

  Numbers Evaluate(const uint8_t* /*wanted*/) override {
    const Numbers* stored = rows().Stored(slot_);
    if (stored != nullptr && (takes_any_type_ || stored->type == ElementType::kInt64)) return *stored;
    return FormulaTerm::Evaluate(AllRows());
  }

 private:
  size_t slot_;
  bool takes_any_type_;
};

// Where an expression varies along only some of the tile's axes, it is computed once for each place on them.
class BroadcastTerm final : public NumberTerm {
 public:
  BroadcastTerm(const TermContext& context, const Expression& expression)
      : context_(context), expression_(expression.Copy()), slots_(SlotsOf(expression)) {}

  Numbers Evaluate(const uint8_t* wanted) override {
    const TileColumns& rows = context_.rows;
    FollowTile();
    if (!is_broadcast_) {
      if (!by_row_) by_row_ = CompileByRow();
      return by_row_->Evaluate(wanted);
    }
    if (steps_.values.size() > 1 || !is_batch_filled_) {
      const size_t count = steps_.values.size() > 1 ? rows.size() : kBatchRows;
      steps_.broadcast.Spread(steps_.values.data(), rows.first_row(), count, batch_.data());
      if (has_nulls_) steps_.broadcast.Spread(present_.data(), rows.first_row(), count, batch_present_.data());
      is_batch_filled_ = true;
    }
    return Numbers::Of(batch_.data(), has_nulls_ ? batch_present_.data() : AllRows());
  }

  const Steps* AsSteps() override {
    constexpr uint64_t kLongRun = 64;
    FollowTile();
    const bool has_long_runs =
        is_broadcast_ && !steps_.broadcast.steps_within_run() && steps_.broadcast.run_length() >= kLongRun;
    return has_long_runs && !has_nulls_ && are_finite_ ? &steps_ : nullptr;
  }

 private:
  std::unique_ptr<NumberTerm> CompileByRow() const;

  void FollowTile() {
    if (std::exchange(tile_serial_, context_.rows.tile_serial()) == context_.rows.tile_serial()) return;
    const Tile& tile = context_.rows.tile();
    const std::vector<size_t> axes = tile.file->AxesOf(slots_);
    steps_.broadcast = Broadcast(tile.shape, axes);
    if (steps_.broadcast.is_identity()) {
      is_broadcast_ = false;
      return;
    }
    Tile places = tile.OnAxes(axes);
    if (slots_.empty() ? steps_.values.empty() : file_ != tile.file->number || places_ != places.selection) {
      file_ = tile.file->number;
      places_ = places.selection;
      has_values_ = ComputeValues(places);
      is_batch_filled_ = false;
    }
    is_broadcast_ = has_values_;
  }

  bool ComputeValues(const Tile& places) {
    if (!formula_) {
      formula_.emplace(context_.client,
                       *duckdb::BoundCastExpression::AddDefaultCastToType(expression_->Copy(), LogicalType::DOUBLE));
    }
    steps_.values.clear();
    present_.clear();
    const bool succeeded = formula_->EvaluateTile(context_.axes, places, [&](duckdb::Vector& result) {
      const size_t count = formula_->count();
      result.Flatten(count);
      const auto* values = duckdb::FlatVector::GetData<double>(result);
      steps_.values.insert(steps_.values.end(), values, values + count);
      for (size_t i = 0; i < count; ++i) present_.push_back(duckdb::FlatVector::IsNull(result, i) ? 0 : 1);
    });
    has_nulls_ = std::ranges::find(present_, 0) != present_.end();
    are_finite_ = std::ranges::all_of(steps_.values, [](double value) { return std::isfinite(value); });
    return succeeded;
  }

  TermContext context_;
  duckdb::unique_ptr<Expression> expression_;
  std::vector<size_t> slots_;
  std::unique_ptr<NumberTerm> by_row_;
  std::optional<Formula> formula_;

  uint64_t tile_serial_ = 0;
  bool is_broadcast_ = false;
  Steps steps_;
  // The values are those of these places.
  std::optional<size_t> file_;
  Selection places_;
  bool has_values_ = false;
  std::vector<uint8_t> present_;
  bool has_nulls_ = false;
  bool are_finite_ = false;

  bool is_batch_filled_ = false;
  BatchOf<double> batch_;
  RowMask batch_present_;
};

// One of + - * /, or with no operation, the square root.
class ArithmeticTerm final : public NumberTerm {
 public:
  ArithmeticTerm(const TermContext& context, const duckdb::BoundFunctionExpression& call,
                 std::optional<Arithmetic> operation)
      : rows_(context.rows),
        operation_(operation),
        is_float_(call.return_type == LogicalType::FLOAT),
        left_(CompileNumber(context, *call.children[0])) {
    const bool is_square = operation && call.children[0]->Equals(*call.children[1]);
    if (operation && !is_square) right_ = CompileNumber(context, *call.children[1]);
  }

  Numbers Evaluate(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    const Numbers left = left_->Evaluate(wanted);
    const double* a = AsDoubles(left, count, left_values_);
    const uint8_t* present = left.present;
    if (!operation_) {
      if (!SquareRoot(a, Both(wanted, present, count, present_), count, result_.data())) {
        throw duckdb::OutOfRangeException("cannot take square root of a negative number");
      }
    } else if (right_) {
      const Numbers right = right_->Evaluate(wanted);
      Calculate(*operation_, a, AsDoubles(right, count, right_values_), count, result_.data());
      present = Both(present, right.present, count, present_);
    } else {
      Calculate(*operation_, a, a, count, result_.data());
    }
    if (is_float_) RoundToFloat(result_.data(), count);
    return Numbers::Of(result_.data(), present);
  }

 private:
  const TileColumns& rows_;
  std::optional<Arithmetic> operation_;
  bool is_float_;
  std::unique_ptr<NumberTerm> left_;
  std::unique_ptr<NumberTerm> right_;
  BatchOf<double> left_values_;
  BatchOf<double> right_values_;
  BatchOf<double> result_;
  RowMask present_;
};

class CaseTerm final : public NumberTerm {
 public:
  CaseTerm(const TermContext& context, const duckdb::BoundCaseExpression& expression) : rows_(context.rows) {
    for (const duckdb::BoundCaseCheck& check : expression.case_checks) {
      branches_.push_back({CompileCondition(context, *check.when_expr), CompileNumber(context, *check.then_expr)});
    }
    branches_.push_back({nullptr, CompileNumber(context, *expression.else_expr)});
  }

  Numbers Evaluate(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    for (const Branch& branch : branches_) {
      if (!AnyRow(wanted, count)) break;
      const uint8_t* chosen = branch.when ? branch.when->Filter(wanted) : wanted;
      if (!AnyRow(chosen, count)) continue;
      const Numbers then = branch.then->Evaluate(chosen);
      CopyRows(AsDoubles(then, count, scratch_), then.present, chosen, count, result_.data(), present_.data());
      wanted = OnlyFirst(wanted, chosen, count, undecided_);
    }
    return Numbers::Of(result_.data(), present_.data());
  }

 private:
  struct Branch {
    std::unique_ptr<ConditionTerm> when;  // Null for ELSE.
    std::unique_ptr<NumberTerm> then;
  };

  const TileColumns& rows_;
  std::vector<Branch> branches_;
  RowMask undecided_;
  BatchOf<double> scratch_;
  BatchOf<double> result_;
  RowMask present_;
};

// Whether the cast leaves every value as it is.
bool IsWidening(const LogicalType& from, const LogicalType& to) {
  if (!FitsDouble(from)) return false;
  return VisitNumber(ElementTypeOf(from), [&]<typename From>(From) {
    return VisitNumber(ElementTypeOf(to), [&]<typename To>(To) {
      using Source = std::numeric_limits<From>;
      using Target = std::numeric_limits<To>;
      return to != LogicalType::BOOLEAN && Target::digits >= Source::digits &&
             (Target::is_signed || !Source::is_signed) && (Source::is_integer || !Target::is_integer);
    });
  });
}

std::unique_ptr<NumberTerm> CompileArithmetic(const TermContext& context, const duckdb::BoundFunctionExpression& call) {
  const LogicalType& type = call.return_type;
  const auto has_same_type = [&](const auto& child) { return child->return_type == type; };
  if (!type.IsFloating() || !std::ranges::all_of(call.children, has_same_type)) return nullptr;
  const std::string& name = call.function.name;
  if (name == "sqrt") return std::make_unique<ArithmeticTerm>(context, call, std::nullopt);
  static const std::map<std::string, Arithmetic> operations{
      {"+", Arithmetic::kAdd}, {"-", Arithmetic::kSubtract}, {"*", Arithmetic::kMultiply}, {"/", Arithmetic::kDivide}};
  if (call.children.size() != 2 || !operations.contains(name)) return nullptr;
  if (name == "/" && !IsSettingOn(context.client, "ieee_floating_point_ops")) return nullptr;
  return std::make_unique<ArithmeticTerm>(context, call, operations.at(name));
}

std::unique_ptr<NumberTerm> BroadcastTerm::CompileByRow() const {
  const Expression& expression = *expression_;
  const ExpressionClass kind = expression.GetExpressionClass();
  if (kind == ExpressionClass::BOUND_REF) {
    return std::make_unique<ColumnTerm>(context_, expression.Cast<duckdb::BoundReferenceExpression>());
  }
  if (kind == ExpressionClass::BOUND_CASE) {
    return std::make_unique<CaseTerm>(context_, expression.Cast<duckdb::BoundCaseExpression>());
  }
  if (kind == ExpressionClass::BOUND_CAST) {
    const Expression& child = *expression.Cast<duckdb::BoundCastExpression>().child;
    if (IsWidening(child.return_type, expression.return_type)) return CompileNumber(context_, child);
  }
  if (kind == ExpressionClass::BOUND_FUNCTION) {
    if (auto term = CompileArithmetic(context_, expression.Cast<duckdb::BoundFunctionExpression>())) return term;
  }
  return std::make_unique<FormulaTerm>(context_, expression);
}

}  // namespace

bool FitsDouble(const LogicalType& type) {
  const bool is_short_integer = type.IsIntegral() && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(int32_t);
  return is_short_integer || type.IsFloating() || type.id() == duckdb::LogicalTypeId::BOOLEAN;
}

std::unique_ptr<NumberTerm> CompileNumber(const TermContext& context, const Expression& expression) {
  if (FitsDouble(expression.return_type)) return std::make_unique<BroadcastTerm>(context, expression);
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_REF)
    return std::make_unique<FormulaTerm>(context, expression);
  return std::make_unique<ColumnTerm>(context, expression.Cast<duckdb::BoundReferenceExpression>());
}

}  // namespace beacon
