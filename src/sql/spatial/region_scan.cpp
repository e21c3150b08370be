#include "sql/spatial/region_scan.h"

#include <mutex>

#include "common/text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "geo/geometry.h"
#include "sql/arrays/reduce/reduction_run.h"
#include "sql/spatial/conditions.h"

namespace beacon {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::LogicalType;
using duckdb::unique_ptr;

struct RegionBinding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<RegionBinding>(*this); }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<const RegionJoin> join;
  duckdb::vector<LogicalType> region_types;
};

struct RegionIndex final : duckdb::ScalarFunctionInfo {
  std::mutex mutex;
  std::unique_ptr<geo::Regions> regions;
};

void FindSets(DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  auto& index = state.expr.Cast<duckdb::BoundFunctionExpression>().function.GetExtraFunctionInfo().Cast<RegionIndex>();
  const std::scoped_lock lock(index.mutex);
  WithDuckDbErrors([&] {
    duckdb::BinaryExecutor::Execute<double, double, uint32_t>(
        arguments.data[0], arguments.data[1], result, arguments.size(),
        [&](double x, double y) { return index.regions->SetAt(x, y); });
  });
}

// What the aggregate is of a single row.
ExpressionPointer OfOneRow(ClientContext& context, const BoundAggregateExpression& part) {
  const std::string& name = part.function.name;
  const bool counts = name.starts_with("count");
  ExpressionPointer value = counts || name == "var_pop" ? BindConstant(counts ? 1 : 0) : part.children[0]->Copy();
  value = BindCast(context, std::move(value), part.return_type);
  if (part.children.empty() && !part.filter) return value;
  // The filter comes first, since the value may fail without it.
  ExpressionPointer none =
      BindCast(context, BindConstant(counts ? duckdb::Value(0) : duckdb::Value()), part.return_type);
  if (counts ? !part.children.empty() : name == "var_pop")
    value = duckdb::make_uniq<duckdb::BoundCaseExpression>(AndNotNull(*part.children[0], nullptr), std::move(value),
                                                           none->Copy());
  if (!part.filter) return value;
  return duckdb::make_uniq<duckdb::BoundCaseExpression>(part.filter->Copy(), std::move(value), std::move(none));
}

// Gives the number of a set of regions, the keys and the parts.
class Cells {
 public:
  virtual ~Cells() = default;

  // False at the end.
  virtual bool Next(DataChunk& batch) = 0;
};

class ReducedCells final : public Cells {
 public:
  ReducedCells(ClientContext& context, std::unique_ptr<const Reduction> reduction) : reduction_(std::move(reduction)) {
    std::vector<Argument> arguments;
    ScanPlan plan = PlanOfReduction(context, *reduction_, arguments);
    run_.emplace(context, *reduction_, std::move(plan), std::move(arguments));
    run_->AddAllTiles(context);
  }

  bool Next(DataChunk& batch) override {
    const IndexRange groups{next_, std::min(next_ + kBatchRows, reduction_->grouping.space.group_count())};
    next_ = groups.end;
    if (groups.size() > 0) run_->WriteGroups(run_->Complete(groups), groups, batch);
    return groups.size() > 0;
  }

 private:
  std::unique_ptr<const Reduction> reduction_;
  std::optional<ReductionRun> run_;
  uint64_t next_ = 0;
};

class SingleCells final : public Cells {
 public:
  SingleCells(ClientContext& context, unique_ptr<ScanBinding> source, const Expressions& columns)
      : source_(std::move(source)) {
    ScanPlan plan(context, *source_);
    for (const auto& column : columns)
      formulas_.push_back(std::make_unique<Formula>(context, *plan.OverSlots(*column)));
    state_.emplace(context, *source_, std::move(plan));
    reader_.emplace(context, state_->plan, state_->scan, state_->runtime);
  }

  bool Next(DataChunk& batch) override {
    while (!reader_->NextBatch()) {
      if (!reader_->NextTile()) return false;
    }
    for (size_t i = 0; i < formulas_.size(); ++i)
      batch.data[i].Reference(formulas_[i]->Evaluate(reader_->rows(), reader_->passed()));
    batch.SetCardinality(formulas_[0]->count());
    return true;
  }

 private:
  unique_ptr<ScanBinding> source_;
  std::optional<ScanState> state_;
  std::optional<BatchReader> reader_;
  std::vector<std::unique_ptr<Formula>> formulas_;
};

// Collects the regions, and then scans the grid once for all of them.
class RegionState final : public duckdb::LocalTableFunctionState {
 public:
  RegionState(ClientContext& context, const RegionBinding& binding) : context_(context), join_(*binding.join) {
    regions_.Initialize(context, binding.region_types);
  }

  void Add(DataChunk& regions) { regions_.Append(regions, true); }

  // False at the end.
  bool Write(DataChunk& output) {
    if (!index_) Start();
    duckdb::SelectionVector rows(kBatchRows);
    duckdb::SelectionVector regions(kBatchRows);
    size_t count = 0;
    while (count == 0) {
      if (row_ == batch_.size() && !NextBatch()) return false;
      const std::scoped_lock lock(index_->mutex);
      while (row_ < batch_.size() && count < kBatchRows) {
        const std::span<const uint32_t> members =
            index_->regions->MembersOf(duckdb::FlatVector::GetData<uint32_t>(batch_.data[0])[row_]);
        rows.set_index(count, row_);
        regions.set_index(count++, members[member_++]);
        if (member_ < members.size()) continue;
        member_ = 0;
        ++row_;
      }
    }
    for (size_t i = 0; i < regions_.ColumnCount(); ++i) output.data[i].Slice(regions_.data[i], regions, count);
    for (size_t i = 1; i < batch_.ColumnCount(); ++i)
      output.data[regions_.ColumnCount() + i - 1].Slice(batch_.data[i], rows, count);
    output.SetCardinality(count);
    return true;
  }

 private:
  bool NextBatch() {
    row_ = 0;
    if (!cells_) return false;
    batch_.Reset();
    if (!cells_->Next(batch_)) return false;
    batch_.data[0].Flatten(batch_.size());
    return true;
  }

  // The box of them all.
  geo::Rectangle IndexRegions() {
    duckdb::Vector& column = regions_.data.back();
    std::vector<std::string_view> geometries(regions_.size());
    for (size_t i = 0; i < geometries.size(); ++i) {
      const duckdb::string_t& wkb = duckdb::FlatVector::GetData<duckdb::string_t>(column)[i];
      if (!duckdb::FlatVector::IsNull(column, i)) geometries[i] = {wkb.GetData(), wkb.GetSize()};
    }
    index_ = duckdb::make_shared_ptr<RegionIndex>();
    index_->regions = geo::LoadGeometries().NewRegions(geometries, join_.with_boundaries,
                                                       [this] { return context_.interrupted.load(); });
    return index_->regions->box();
  }

  void Start() {
    const geo::Rectangle box = IndexRegions();
    if (!(box.west <= box.east)) return;
    duckdb::ScalarFunction function("regions_at", {LogicalType::DOUBLE, LogicalType::DOUBLE}, LogicalType::UINTEGER,
                                    FindSets);
    function.function_info = index_;
    duckdb::vector<ExpressionPointer> place;
    for (const auto& coordinate : join_.place) place.push_back(coordinate->Copy());
    const duckdb::BoundFunctionExpression set(LogicalType::UINTEGER, function, std::move(place), nullptr);

    auto reduction = std::make_unique<Reduction>();
    reduction->source = join_.source->Clone();
    duckdb::vector<ExpressionPointer> ranges;
    AddBoxConditions(context_, *join_.place[0], *join_.place[1], box, ranges);
    for (auto& range : ranges) reduction->source->filters.push_back({std::move(range), true});
    reduction->source->filters.push_back({duckdb::make_uniq<duckdb::BoundComparisonExpression>(
        duckdb::ExpressionType::COMPARE_NOTEQUAL, set.Copy(), BindConstant(duckdb::Value::UINTEGER(0)))});
    reduction->keys.push_back(set.Copy());
    for (const auto& key : join_.keys) reduction->keys.push_back(key->Copy());
    Expressions columns;
    for (const auto& key : reduction->keys) columns.push_back(key->Copy());
    for (const auto& part : join_.parts) {
      reduction->AddAggregate(part->Cast<BoundAggregateExpression>());
      columns.push_back(OfOneRow(context_, part->Cast<BoundAggregateExpression>()));
    }
    duckdb::vector<LogicalType> types;
    for (const auto& column : columns) types.push_back(column->return_type);
    batch_.Initialize(context_, types);
    if (join_.is_aggregate && reduction->Plan(context_, ContextRuntime::Phase::kExecuting)) {
      cells_ = std::make_unique<ReducedCells>(context_, std::move(reduction));
    } else {
      cells_ = std::make_unique<SingleCells>(context_, std::move(reduction->source), columns);
    }
  }

  ClientContext& context_;
  const RegionJoin& join_;
  DataChunk regions_;
  duckdb::shared_ptr<RegionIndex> index_;
  std::unique_ptr<Cells> cells_;
  DataChunk batch_;
  // What of the batch is next.
  size_t row_ = 0;
  size_t member_ = 0;
};

duckdb::InsertionOrderPreservingMap<std::string> Describe(duckdb::TableFunctionToStringInput& input) {
  const RegionJoin& join = *input.bind_data->Cast<RegionBinding>().join;
  auto description = join.source->Describe(input.table_function.name);
  description["Regions at"] = std::format("{}, {}", join.place[0]->ToString(), join.place[1]->ToString());
  std::vector<std::string> parts(join.parts.size());
  std::ranges::transform(join.parts, parts.begin(), [](const auto& part) { return part->ToString(); });
  if (!parts.empty()) description["Aggregates"] = Join(parts, "\n");
  return description;
}

}  // namespace

unique_ptr<duckdb::LogicalGet> RegionScan(std::shared_ptr<const RegionJoin> join,
                                          unique_ptr<duckdb::LogicalOperator> regions, duckdb::idx_t table_index) {
  duckdb::TableFunction function(std::format("regions_{}", join->source->collection->source().format->name), {},
                                 nullptr);
  // This keeps the regions on one thread, and so in one scan.
  function.init_global = [](ClientContext&, duckdb::TableFunctionInitInput&) {
    return duckdb::make_uniq<duckdb::GlobalTableFunctionState>();
  };
  function.init_local = [](duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<RegionState>(context.client, input.bind_data->Cast<RegionBinding>());
  };
  function.in_out_function = [](duckdb::ExecutionContext&, duckdb::TableFunctionInput& input, DataChunk& chunk,
                                DataChunk&) {
    input.local_state->Cast<RegionState>().Add(chunk);
    return duckdb::OperatorResultType::NEED_MORE_INPUT;
  };
  function.in_out_function_final = [](duckdb::ExecutionContext&, duckdb::TableFunctionInput& input, DataChunk& output) {
    return WithDuckDbErrors([&] { return input.local_state->Cast<RegionState>().Write(output); })
               ? duckdb::OperatorFinalizeResultType::HAVE_MORE_OUTPUT
               : duckdb::OperatorFinalizeResultType::FINISHED;
  };
  function.to_string = Describe;
  function.verify_serialization = false;

  regions->ResolveOperatorTypes();
  auto binding = duckdb::make_uniq<RegionBinding>();
  binding->region_types = regions->types;
  duckdb::vector<LogicalType> types = regions->types;
  for (const Expressions* list : {&join->keys, &join->parts}) {
    for (const auto& column : *list) types.push_back(column->return_type);
  }
  binding->join = std::move(join);
  auto scan = duckdb::make_uniq<duckdb::LogicalGet>(table_index, function, std::move(binding), types,
                                                    duckdb::vector<std::string>(types.size(), "column"));
  for (size_t i = 0; i < types.size(); ++i) scan->AddColumnId(i);
  scan->AddChild(std::move(regions));
  return scan;
}

}  // namespace beacon
