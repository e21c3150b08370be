#include "sql/arrays/reduce/reduction_run.h"

#include <algorithm>

#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "sql/arrays/reduce/key_dictionary.h"

namespace beacon {
namespace {

std::vector<SummarySpec> SpecsOf(const std::vector<Argument>& arguments) {
  std::vector<SummarySpec> specs(arguments.size());
  std::ranges::transform(arguments, specs.begin(), &Argument::spec);
  return specs;
}

bool IsProduct(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return false;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.function.name == "*" && call.children.size() == 2;
}

}  // namespace

ScanPlan PlanOfReduction(duckdb::ClientContext& context, const Reduction& reduction, std::vector<Argument>& arguments) {
  ScanPlan plan(context, *reduction.source);
  const auto over_slots = [&](const duckdb::unique_ptr<duckdb::Expression>& expression, std::vector<size_t>& slots) {
    auto copy = expression ? plan.OverSlots(*expression) : nullptr;
    if (copy) std::ranges::copy(SlotsOf(*copy), std::back_inserter(slots));
    return copy;
  };
  std::vector<size_t> key_slots;
  for (const auto& key : reduction.keys) over_slots(key, key_slots);
  for (const Argument& argument : reduction.arguments) {
    ScanPart part{.placing_slots = key_slots};
    arguments.push_back(
        {over_slots(argument.value, part.slots), over_slots(argument.filter, part.slots), argument.spec});
    plan.AddPart(std::move(part));
  }
  return plan;
}

ReductionRun::ReductionRun(duckdb::ClientContext& context, const Reduction& reduction, ScanPlan plan,
                           std::vector<Argument> arguments)
    : ScanState(context, *reduction.source, std::move(plan)),
      reduction_(reduction),
      arguments_(std::move(arguments)),
      accumulators_(SpecsOf(arguments_), reduction.grouping.space.group_count(), runtime),
      key_values_(reduction.keys.size()) {
  for (size_t factor = 0; factor < reduction.dictionaries.size(); ++factor) {
    const std::vector<size_t>& keys = reduction.grouping.factors[factor];
    for (size_t i = 0; i < keys.size(); ++i) key_values_[keys[i]] = reduction.dictionaries[factor]->Values(i);
  }
}

void ReductionRun::AddAllTiles(duckdb::ClientContext& context) {
  ContextRuntime threads(context, ContextRuntime::Phase::kExecuting);
  ForEachParallel(threads, threads.threads(), [&](size_t /*copy*/) {
    for (ReductionThread thread(context, *this); thread.AddNextTile();) {
    }
  });
}

void ReductionRun::WriteGroups(const std::vector<Summary>& summaries, IndexRange groups,
                               duckdb::DataChunk& output) const {
  RowMask has_rows;
  if (reduction_.presence) summaries[*reduction_.presence].HasValues(groups, has_rows.data());
  const size_t count = reduction_.presence ? CountRows(has_rows.data(), groups.size()) : 1;
  if (count == 0) return;
  for (size_t factor = 0; factor < reduction_.grouping.factors.size(); ++factor) {
    duckdb::SelectionVector ids(groups.size());
    Broadcast(reduction_.grouping.space.sizes, {&factor, 1}).ValuesOf(groups.begin, {ids.data(), groups.size()});
    for (const size_t key : reduction_.grouping.factors[factor]) output.data[key].Dictionary(key_values_[key], ids);
  }
  for (size_t i = 0; i < reduction_.aggregates.size(); ++i) {
    const Aggregate& aggregate = reduction_.aggregates[i];
    WriteAggregate(aggregate, summaries[aggregate.argument], groups, output.data[reduction_.keys.size() + i]);
  }
  output.SetCardinality(groups.size());
  if (count == groups.size()) return;
  duckdb::SelectionVector rows(groups.size());
  output.Slice(rows, ListRows(has_rows.data(), groups.size(), rows.data()));
}

ReductionThread::ReductionThread(duckdb::ClientContext& context, ReductionRun& run, duckdb::ThreadContext* thread,
                                 duckdb::optional_ptr<const duckdb::PhysicalOperator> op)
    : ScanThread(context, run, thread, op),
      run_(run),
      copy_(run.accumulators_.TakeCopy()),
      segmenter_(run.reduction_.grouping.space, run.accumulators_.stripe()) {
  for (const Argument& argument : run.arguments_) {
    Input& input = inputs_.emplace_back();
    if (argument.filter) input.filter = CompileCondition(reader.terms(), *argument.filter);
    if (argument.spec.domain == SummarySpec::Domain::kText) {
      input.text = std::make_unique<Formula>(context, *argument.value);
    } else if (argument.value) {
      input.number = CompileNumber(reader.terms(), *argument.value);
      const SummarySpec& spec = argument.spec;
      input.is_only_summed = spec.sum && !spec.min && !spec.max && !spec.moments && !spec.sums_stored() &&
                             argument.value->return_type == duckdb::LogicalType::DOUBLE;
      for (size_t i = 0; i < 2 && input.is_only_summed && IsProduct(*argument.value); ++i) {
        input.factors.at(i) =
            CompileNumber(reader.terms(), *argument.value->Cast<duckdb::BoundFunctionExpression>().children[i]);
      }
    }
  }
}

bool ReductionThread::AddNextTile() {
  std::unique_lock lock(run_.mutex_);
  ++run_.busy_threads_;
  lock.unlock();
  bool was_added = false;
  std::exception_ptr failure;
  try {
    was_added = AddTile();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (!run_.failure_) run_.failure_ = failure;
  --run_.busy_threads_;
  run_.tile_is_done_.notify_all();
  // A busy thread is running, never queued behind this one, so the wait is at most one tile long.
  if (!was_added) run_.tile_is_done_.wait(lock, [&] { return run_.busy_threads_ == 0 || run_.failure_; });
  if (run_.failure_) std::rethrow_exception(run_.failure_);
  return was_added;
}

bool ReductionThread::AddTile() {
  if (!reader.NextTile()) return false;
  const TileColumns& rows = reader.rows();
  // Others finish once no thread is busy, so none may keep tiles for later.
  do {
    segmenter_.StartTile(rows.tile());
    while (reader.NextBatch()) {
      for (const size_t argument : rows.tile().pass->parts) AddBatch(argument);
    }
  } while (reader.NextTile(true));
  return true;
}

void ReductionThread::AddBatch(size_t argument) {
  const Input& input = inputs_[argument];
  const size_t size = reader.rows().size();
  const uint8_t* keep = input.filter ? input.filter->Filter(reader.passed()) : reader.passed();
  if (!AnyRow(keep, size)) return;
  if (input.is_only_summed) {
    if (const Steps* weights = input.number->AsSteps()) {
      AddWeighted(argument, *weights, nullptr, keep);
      return;
    }
    for (size_t i = 0; i < 2 && input.factors[0]; ++i) {
      if (const Steps* weights = input.factors.at(i)->AsSteps()) {
        AddWeighted(argument, *weights, input.factors.at(1 - i).get(), keep);
        return;
      }
    }
  }
  Numbers numbers;
  if (input.number) {
    numbers = input.number->Evaluate(keep);
    keep = Both(keep, numbers.present, size, keep_);
  } else if (input.text) {
    keep = SampleTexts(*input.text, keep);
  }
  Add(argument, numbers, keep, {0, size});
}

// A weight that holds for a run of rows is one more scale factor, so the values can be summed as they are stored.
// With no values, each row counts as 1, which is what its mask holds.
void ReductionThread::AddWeighted(size_t argument, const Steps& weights, NumberTerm* values, const uint8_t* keep) {
  const TileColumns& rows = reader.rows();
  const Numbers numbers =
      values != nullptr ? values->Evaluate(keep) : Numbers{.type = ElementType::kUInt8, .data = keep};
  keep = Both(keep, numbers.present, rows.size(), keep_);
  const Packing packing = numbers.packing != nullptr ? *numbers.packing : Packing{};
  weights.broadcast.ForEachRun(rows.first_row(), rows.size(), [&](uint64_t row, uint64_t place, uint64_t length) {
    const Packing weighted{packing.scale * weights.values[place], packing.offset * weights.values[place]};
    const Numbers run{
        .type = numbers.type, .data = numbers.data + (row * ElementSize(numbers.type)), .packing = &weighted};
    Add(argument, run, keep + row, {row, row + length});
  });
}

// `numbers` and `keep` start at the first of `rows`.
void ReductionThread::Add(size_t argument, const Numbers& numbers, const uint8_t* keep, IndexRange rows) {
  const TileColumns& batch = reader.rows();
  sample_.Set(numbers, keep, rows.size(), batch.tile().pass->repeat);
  run_.accumulators_.Add(copy_, argument, sample_, segmenter_.Within(batch.first_row() + rows.begin, rows.size()));
}

const uint8_t* ReductionThread::SampleTexts(Formula& formula, const uint8_t* wanted) {
  duckdb::Vector& result = formula.Evaluate(reader.rows(), wanted);
  result.Flatten(formula.count());
  const auto* texts = duckdb::FlatVector::GetData<duckdb::string_t>(result);
  keep_.fill(0);
  for (size_t i = 0; i < formula.count(); ++i) {
    if (duckdb::FlatVector::IsNull(result, i)) continue;
    const size_t row = formula.count() == reader.rows().size() ? i : formula.rows()[i];
    sample_.texts[row] = {texts[i].GetData(), texts[i].GetSize()};
    keep_[row] = 1;
  }
  return keep_.data();
}

}  // namespace beacon
