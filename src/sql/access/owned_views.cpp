#include "sql/access/owned_views.h"

#include <set>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "sql/access/session_access.h"
#include "sql/bound_expression.h"
#include "sql/names/survey.h"

namespace beacon {
namespace {

using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

// DuckDB's own readers list lazily, and would by then have the caller's rights.
void ListFilesNow(LogicalOperator& plan, std::set<std::string>& paths) {
  for (const auto& child : plan.children) ListFilesNow(*child, paths);
  if (plan.type != LogicalOperatorType::LOGICAL_GET) return;
  auto* files = dynamic_cast<duckdb::MultiFileBindData*>(plan.Cast<duckdb::LogicalGet>().bind_data.get());
  if (files == nullptr) return;
  for (const duckdb::OpenFileInfo& file : files->file_list->Files()) paths.insert(file.path);
}

bool ShowsEveryRow(const LogicalOperator& plan) {
  if (plan.type == LogicalOperatorType::LOGICAL_GET) return plan.children.empty();
  return (plan.type == LogicalOperatorType::LOGICAL_PROJECTION || plan.type == LogicalOperatorType::LOGICAL_UNION) &&
         std::ranges::all_of(plan.children, [](const auto& child) { return ShowsEveryRow(*child); });
}

// DuckDB's own flag is missing from many functions that fail.
bool NeverFails(const duckdb::BoundFunctionExpression& call) {
  static const std::set<std::string> safe{"year",      "month",  "day",    "hour",     "minute",        "quarter",
                                          "dayofyear", "prefix", "suffix", "contains", "lower",         "upper",
                                          "~~",        "!~~",    "isnan",  "length",   "struct_extract"};
  return safe.contains(call.function.name) || call.IsFoldable();
}

bool NeverFails(duckdb::ClientContext& context, const duckdb::BoundCastExpression& cast) {
  return cast.try_cast || cast.IsFoldable() ||
         (cast.return_type.id() != duckdb::LogicalTypeId::DECIMAL && !cast.return_type.IsNested() &&
          duckdb::CastFunctionSet::ImplicitCastCost(context, cast.child->return_type, cast.return_type) >= 0);
}

void PassOn(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  result.Reference(arguments.data[0]);
}

// DuckDB pushes no filter that can fail through a projection, and every view ends in one.
void FlagFailures(duckdb::ClientContext& context, ExpressionPointer& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(*expression,
                                                [&](ExpressionPointer& child) { FlagFailures(context, child); });
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_CAST && !expression->CanThrow() &&
      !NeverFails(context, expression->Cast<duckdb::BoundCastExpression>())) {
    const duckdb::LogicalType type = expression->return_type;
    duckdb::vector<ExpressionPointer> arguments;
    arguments.push_back(std::move(expression));
    expression = duckdb::make_uniq<duckdb::BoundFunctionExpression>(
        type, duckdb::ScalarFunction("after_view", {type}, type, PassOn), std::move(arguments), nullptr);
  }
  if (expression->GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return;
  auto& call = expression->Cast<duckdb::BoundFunctionExpression>();
  if (!NeverFails(call)) call.function.SetFallible();
}

}  // namespace

duckdb::unique_ptr<LogicalOperator> BindAsOwner(duckdb::TableFunctionBindInput& input, duckdb::ViewCatalogEntry& view,
                                                duckdb::idx_t bind_index, duckdb::vector<std::string>& names) {
  duckdb::ClientContext& context = input.binder->context;
  auto table = duckdb::make_uniq<duckdb::BaseTableRef>();
  table->catalog_name = view.ParentCatalog().GetName();
  table->schema_name = view.ParentSchema().name;
  table->table_name = view.name;
  table->column_name_alias = input.ref.column_name_alias;
  const OwnerScope scope(context);
  const auto binder = duckdb::Binder::CreateBinder(context, input.binder, duckdb::BinderType::VIEW_BINDER);
  duckdb::BoundStatement bound = binder->Bind(*SelectAllFrom(std::move(table))->node);
  ListFilesNow(*bound.plan, SessionAccess::Of(context).paths_of_views);
  if (!ShowsEveryRow(*bound.plan)) SessionAccess::Of(context).filtering_views.insert(bind_index);

  names = bound.names;
  const auto bindings = bound.plan->GetColumnBindings();
  duckdb::vector<ExpressionPointer> columns;
  for (size_t i = 0; i < names.size(); ++i)
    columns.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(names[i], bound.types[i], bindings[i]));
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(bind_index, std::move(columns));
  projection->AddChild(std::move(bound.plan));
  return projection;
}

void KeepFailuresAboveViews(duckdb::ClientContext& context, LogicalOperator& plan) {
  const std::set<duckdb::idx_t>& views = SessionAccess::Of(context).filtering_views;
  if (views.empty() || (plan.type == LogicalOperatorType::LOGICAL_PROJECTION &&
                        views.contains(plan.Cast<duckdb::LogicalProjection>().table_index)))
    return;
  for (const auto& child : plan.children) KeepFailuresAboveViews(context, *child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](ExpressionPointer* child) { FlagFailures(context, *child); });
}

}  // namespace beacon
