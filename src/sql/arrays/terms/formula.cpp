#include "sql/arrays/terms/formula.h"

#include <algorithm>

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace beacon {
namespace {

using duckdb::BoundReferenceExpression;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionIterator;
using duckdb::unique_ptr;

bool IsComputedDouble(const Expression& expression) {
  return expression.return_type == duckdb::LogicalType::DOUBLE && !expression.IsFoldable() &&
         expression.GetExpressionClass() != ExpressionClass::BOUND_REF;
}

}  // namespace

std::vector<size_t> SlotsOf(const Expression& expression) {
  std::vector<size_t> slots;
  ExpressionIterator::VisitExpression<BoundReferenceExpression>(expression, [&](const auto& reference) {
    if (std::ranges::find(slots, reference.index) == slots.end()) slots.push_back(reference.index);
  });
  return slots;
}

Formula::Formula(duckdb::ClientContext& client, const Expression& expression, const TermContext* terms)
    : expression_(expression.Copy()), executor_(client) {
  duckdb::vector<duckdb::LogicalType> types;
  std::vector<const Expression*> fed;
  // Only a function is sure to evaluate all its arguments for every row.
  if (terms != nullptr && expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    ExpressionIterator::EnumerateChildren(*expression_, [&](unique_ptr<Expression>& child) {
      if (!IsComputedDouble(*child)) return;
      arguments_.push_back(std::make_unique<Argument>(CompileNumber(*terms, *child)));
      child = duckdb::make_uniq<BoundReferenceExpression>(duckdb::LogicalType::DOUBLE, types.size());
      types.push_back(child->return_type);
      fed.push_back(child.get());
    });
  }
  ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
      expression_, [&](BoundReferenceExpression& reference, unique_ptr<Expression>& /*place*/) {
        if (std::ranges::find(fed, &reference) != fed.end()) return;
        const size_t position = std::ranges::find(slots_, reference.index) - slots_.begin();
        if (position == slots_.size()) {
          slots_.push_back(reference.index);
          types.push_back(reference.return_type);
        }
        reference.index = arguments_.size() + position;
      });
  if (!types.empty()) input_.InitializeEmpty(types);
  result_.Initialize(duckdb::Allocator::DefaultAllocator(), {expression_->return_type});
  executor_.AddExpression(*expression_);
}

duckdb::Vector& Formula::Evaluate(TileColumns& columns, const uint8_t* wanted) {
  const size_t size = columns.size();
  for (size_t i = 0; i < arguments_.size(); ++i) FeedArgument(*arguments_[i], size, wanted, input_.data[i]);
  for (size_t i = 0; i < slots_.size(); ++i) input_.data[arguments_.size() + i].Reference(columns.Column(slots_[i]));
  input_.SetCardinality(size);
  if (CountRows(wanted, size) != size) input_.Slice(rows_, ListRows(wanted, size, rows_.data()));
  result_.Reset();
  executor_.Execute(input_, result_);
  return result_.data[0];
}

void Formula::FeedArgument(Argument& argument, size_t size, const uint8_t* wanted, duckdb::Vector& input) {
  const Numbers numbers = argument.term->Evaluate(wanted);
  const double* values = AsDoubles(numbers, size, argument.values);
  if (values != argument.values.data()) std::copy_n(values, size, argument.values.data());
  duckdb::Vector vector(duckdb::LogicalType::DOUBLE, reinterpret_cast<duckdb::data_ptr_t>(argument.values.data()));
  if (numbers.present != AllRows()) {
    BitsOfMask(numbers.present, size, argument.validity.data());
    duckdb::FlatVector::Validity(vector).Initialize(argument.validity.data(), kBatchRows);
  }
  input.Reference(vector);
}

bool Formula::EvaluateTile(TileColumns& columns, const Tile& tile, const std::function<void(duckdb::Vector&)>& take) {
  for (columns.StartTile(tile); columns.NextBatch();) {
    duckdb::Vector* values = nullptr;
    try {
      values = &Evaluate(columns);
    } catch (const duckdb::Exception&) {
      // The row at fault may be one that a filter removes. If it is not, the rows will fail in the same way.
      return false;
    }
    take(*values);
  }
  return true;
}

}  // namespace beacon
