#include "splits/splits.h"

#include "common/build_identity.h"
#include "duckdb/common/serializer/binary_deserializer.hpp"
#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "splits/cut.h"
#include "splits/scans.h"
#include "sql/arrays/bridge.h"
#include "sql/assigned_share.h"
#include "sql/bound_expression.h"
#include "sql/catalog/stored_tables.h"
#include "sql/input_rows.h"
#include "sql/names/survey.h"

namespace beacon {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

struct Planning final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_split_planning";

  SplitOptions options;
  SplitPlan plan;
  duckdb::vector<duckdb::LogicalType> types;  // Of the answer.
};

struct Running final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_stored_plan";

  std::string plan;
  bool has_input = false;
};

template <typename State>
class StateScope {
 public:
  explicit StateScope(duckdb::ClientContext& context)
      : states_(*context.registered_state), state_(states_.GetOrCreate<State>(State::kKey)) {}
  StateScope(const StateScope&) = delete;
  StateScope& operator=(const StateScope&) = delete;
  ~StateScope() { states_.Remove(State::kKey); }

  State* operator->() const { return state_.get(); }

 private:
  duckdb::RegisteredStateManager& states_;
  duckdb::shared_ptr<State> state_;
};

// Views, macros and parameters are resolved in it, so whoever runs it needs no catalog.
std::string Store(duckdb::Binder& binder, const LogicalOperator& plan, const duckdb::vector<std::string>& names) {
  duckdb::MemoryStream bytes(duckdb::Allocator::Get(binder.context));
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer out(bytes, options);
  out.Begin();
  out.WriteProperty(100, "build", std::string(BuildIdentity()));
  out.WriteProperty(101, "tables", binder.GenerateTableIndex());
  out.WriteProperty(102, "names", names);
  out.WriteObject(103, "plan", [&](duckdb::Serializer& object) { plan.Serialize(object); });
  out.End();
  return {reinterpret_cast<const char*>(bytes.GetData()), bytes.GetPosition()};
}

void FillPlaceholder(duckdb::Binder& binder, Plan& op) {
  for (Plan& child : op->children) FillPlaceholder(binder, child);
  if (op->type != LogicalOperatorType::LOGICAL_EMPTY_RESULT) return;
  const auto& placeholder = op->Cast<duckdb::LogicalEmptyResult>();
  const duckdb::unique_ptr<duckdb::SQLStatement> query = SelectAllFrom(CallOf(kInputFunction, {}));
  duckdb::BoundStatement input = duckdb::Binder::CreateBinder(binder.context, &binder)->Bind(*query);
  if (input.types.size() != placeholder.return_types.size())
    throw Error("the rows to merge are not those of the splits");
  duckdb::vector<ExpressionPointer> columns;
  for (const duckdb::ColumnBinding& binding : input.plan->GetColumnBindings()) {
    const size_t n = columns.size();
    columns.push_back(BindCast(binder.context,
                               duckdb::make_uniq<duckdb::BoundColumnRefExpression>(input.types[n], binding),
                               placeholder.return_types[n]));
  }
  op = duckdb::make_uniq<duckdb::LogicalProjection>(placeholder.bindings[0].table_index, std::move(columns));
  op->AddChild(std::move(input.plan));
}

void Load(duckdb::Binder& binder, std::string stored, duckdb::BoundStatement& statement) {
  duckdb::MemoryStream bytes(reinterpret_cast<duckdb::data_ptr_t>(stored.data()), stored.size());
  duckdb::BinaryDeserializer in(bytes);
  duckdb::bound_parameter_map_t no_parameters;
  in.Set<duckdb::ClientContext&>(binder.context);
  in.Set<duckdb::bound_parameter_map_t&>(no_parameters);
  in.Begin();
  if (in.ReadProperty<std::string>(100, "build") != BuildIdentity())
    throw Error("the query was split by another build of Beacon");
  for (auto tables = in.ReadProperty<duckdb::idx_t>(101, "tables"); tables > 0; --tables) binder.GenerateTableIndex();
  in.ReadProperty(102, "names", statement.names);
  in.ReadObject(103, "plan",
                [&](duckdb::Deserializer& object) { statement.plan = LogicalOperator::Deserialize(object); });
  in.End();
  statement.plan->ResolveOperatorTypes();
  statement.types = statement.plan->types;
}

void BeginPlanning(duckdb::Binder& binder, duckdb::BoundStatement& statement, Planning& planning) {
  if (binder.GetStatementProperties().return_type != duckdb::StatementReturnType::QUERY_RESULT)
    throw Error("the query cannot be split: its columns depend on its rows");
  Cut cut = CutPlan(binder, std::move(statement.plan));
  duckdb::vector<std::string> names = statement.names;
  if (cut.merge) {
    planning.plan.merge = Store(binder, *cut.merge, names);
    cut.work->ResolveOperatorTypes();
    names.clear();
    while (names.size() < cut.work->types.size()) names.push_back(std::format("part{}", names.size()));
    planning.options.most_rows = UINT64_MAX;
  }
  PinArguments(*cut.scan);
  // Without this function DuckDB stores a scan's arguments, and binds them again.
  const auto serialize = std::exchange(cut.scan->function.serialize, nullptr);
  // The optimizer may merge the columns of any other root.
  cut.work->ResolveOperatorTypes();
  duckdb::LogicalProjection root(binder.GenerateTableIndex(), {});
  for (const duckdb::ColumnBinding& binding : cut.work->GetColumnBindings())
    root.expressions.push_back(
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(cut.work->types[root.expressions.size()], binding));
  root.AddChild(std::move(cut.work));
  planning.plan.work = Store(binder, root, names);
  cut.scan->function.serialize = serialize;
  planning.types = statement.types;
  statement.plan = OnlyTheScan(binder, std::move(root.children[0]));
}

void AfterBind(duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
  duckdb::RegisteredStateManager& states = *input.context.registered_state;
  WithDuckDbErrors([&] {
    if (const auto planning = states.Get<Planning>(Planning::kKey)) BeginPlanning(input.binder, statement, *planning);
    if (const auto running = states.Get<Running>(Running::kKey)) {
      Load(input.binder, running->plan, statement);
      if (running->has_input) FillPlaceholder(input.binder, statement.plan);
    }
  });
}

void AfterOptimizing(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  const auto planning = input.context.registered_state->Get<Planning>(Planning::kKey);
  if (!planning) return;
  LogicalOperator* op = plan.get();
  while (!op->children.empty()) op = op->children[0].get();
  // The optimizer removes a scan that no row can pass.
  if (op->type == LogicalOperatorType::LOGICAL_GET) {
    planning->plan.shares = WithDuckDbErrors([&] {
      return SharesOf(input.context, op->Cast<duckdb::LogicalGet>(),
                      {planning->options.count, planning->options.most_rows});
    });
  }
  plan = NoRows(planning->types, input.optimizer.binder.GenerateTableIndex());
}

}  // namespace

SplitPlan PlanSplitsOf(duckdb::ClientContext& context, SplitOptions options, const std::function<void()>& run) {
  if (options.count == 0 || options.most_rows == 0)
    throw Error("there must be at least one split, of at least one row");
  const StateScope<Planning> planning(context);
  planning->options = options;
  run();
  return std::move(planning->plan);
}

void RunStoredPlan(duckdb::ClientContext& context, const std::string& plan, const std::string* share, bool has_input,
                   const std::function<void()>& run) {
  const StateScope<Running> running(context);
  running->plan = plan;
  running->has_input = has_input;
  std::optional<StateScope<AssignedShare>> assigned;
  if (share != nullptr) assigned.emplace(context)->record = *share;
  run();
}

void RegisterSplits(duckdb::ExtensionLoader& loader) {
  duckdb::DBConfig& config = loader.GetDatabaseInstance().config;
  duckdb::PlannerExtension::Register(config, {.post_bind_function = AfterBind});
  duckdb::OptimizerExtension rule;
  rule.optimize_function = AfterOptimizing;
  duckdb::OptimizerExtension::Register(config, rule);
}

}  // namespace beacon
