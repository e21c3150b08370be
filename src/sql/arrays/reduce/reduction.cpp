#include "sql/arrays/reduce/reduction.h"

#include <cmath>
#include <map>

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrays/reduce/key_planner.h"
#include "sql/arrays/terms/term.h"
#include "sql/bound_expression.h"

namespace beacon {
namespace {

using duckdb::Expression;
using duckdb::LogicalType;
using duckdb::PhysicalType;
using Domain = SummarySpec::Domain;

bool AreEqual(const Expression* a, const Expression* b) {
  return a == nullptr || b == nullptr ? a == b : a->Equals(*b);
}

std::optional<Domain> DomainOf(const LogicalType& type, Measure measure) {
  if (type.IsFloating()) return Domain::kFloat;
  if (FitsDouble(type) || type.id() == duckdb::LogicalTypeId::BIGINT) return Domain::kInteger;
  if (measure != Measure::kMin && measure != Measure::kMax) return std::nullopt;
  if (type.id() == duckdb::LogicalTypeId::VARCHAR || type.id() == duckdb::LogicalTypeId::BLOB) return Domain::kText;
  const bool is_time = type.id() == duckdb::LogicalTypeId::DATE || type.id() == duckdb::LogicalTypeId::TIMESTAMP ||
                       type.id() == duckdb::LogicalTypeId::TIMESTAMP_NS;
  return is_time ? std::optional(Domain::kInteger) : std::nullopt;
}

double Spread(Measure measure, const Moments& moments) {
  const bool is_sample = measure == Measure::kSampleVariance || measure == Measure::kSampleDeviation;
  const double variance = moments.count == 1 ? 0 : moments.squares / (moments.count - (is_sample ? 1 : 0));
  if (!std::isfinite(variance)) throw duckdb::OutOfRangeException("the variance is out of range");
  return measure == Measure::kSampleDeviation || measure == Measure::kPopulationDeviation ? std::sqrt(variance)
                                                                                          : variance;
}

// For the groups that are not NULL.
template <typename T, typename Value>
void Write(IndexRange groups, duckdb::Vector& out, Value value_of) {
  auto* values = reinterpret_cast<T*>(out.GetData());
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(out);
  for (uint64_t i = 0; i < groups.size(); ++i) {
    if (validity.RowIsValid(i)) values[i] = static_cast<T>(value_of(groups.begin + i));
  }
}

std::optional<size_t> ColumnOf(const Argument& argument) {
  if (!argument.value || argument.value->GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF)
    return std::nullopt;
  return argument.value->Cast<duckdb::BoundReferenceExpression>().index;
}

void WriteExtreme(bool is_max, const Summary& summary, IndexRange groups, duckdb::Vector& out) {
  if (out.GetType().InternalType() == PhysicalType::VARCHAR) {
    Write<duckdb::string_t>(groups, out, [&](uint64_t group) {
      return duckdb::StringVector::AddStringOrBlob(out, summary.TextExtreme(group, is_max));
    });
    return;
  }
  VisitNumber(ElementTypeOf(out.GetType()), [&]<typename T>(T) {
    Write<T>(groups, out, [&](uint64_t group) {
      if constexpr (std::is_floating_point_v<T>) {
        return summary.FloatExtreme(group, is_max);
      } else {
        return summary.IntegerExtreme(group, is_max);
      }
    });
  });
}

}  // namespace

bool Reduction::AddAggregate(const duckdb::BoundAggregateExpression& aggregate) {
  static const std::map<std::string, Measure> measures{{"count_star", Measure::kCount},
                                                       {"count", Measure::kCount},
                                                       {"sum", Measure::kSum},
                                                       {"sum_no_overflow", Measure::kSum},
                                                       {"avg", Measure::kMean},
                                                       {"mean", Measure::kMean},
                                                       {"min", Measure::kMin},
                                                       {"max", Measure::kMax},
                                                       {"variance", Measure::kSampleVariance},
                                                       {"var_samp", Measure::kSampleVariance},
                                                       {"var_pop", Measure::kPopulationVariance},
                                                       {"stddev", Measure::kSampleDeviation},
                                                       {"stddev_samp", Measure::kSampleDeviation},
                                                       {"stddev_pop", Measure::kPopulationDeviation}};
  const auto measure = measures.find(aggregate.function.name);
  if (measure == measures.end() || aggregate.IsDistinct() || aggregate.order_bys || aggregate.children.size() > 1) {
    return false;
  }
  const Expression* value = aggregate.children.empty() ? nullptr : aggregate.children[0].get();
  return AddAggregate(measure->second, value, aggregate.filter.get(),
                      {.type = aggregate.return_type, .name = aggregate.ToString()});
}

bool Reduction::AddAggregate(Measure measure, const Expression* value, const Expression* filter, Aggregate result) {
  std::optional<Domain> domain = value != nullptr ? DomainOf(value->return_type, measure) : Domain::kFloat;
  if (!domain) {
    return measure == Measure::kCount &&
           AddAggregate(measure, nullptr, AndNotNull(*value, filter).get(), std::move(result));
  }
  if (measure == Measure::kSum &&
      result.type != (domain == Domain::kFloat ? LogicalType::DOUBLE : LogicalType::HUGEINT)) {
    return false;
  }
  result.measure = measure;
  result.argument = ArgumentOf(value, filter);
  SummarySpec& spec = arguments[result.argument].spec;
  spec.domain = *domain;
  spec.count |= measure == Measure::kCount || measure == Measure::kMean || measure > Measure::kMax;
  spec.sum |= measure == Measure::kSum || measure == Measure::kMean;
  spec.min |= measure == Measure::kMin;
  spec.max |= measure == Measure::kMax;
  spec.moments |= measure > Measure::kMax;
  aggregates.push_back(std::move(result));
  return true;
}

size_t Reduction::ArgumentOf(const Expression* value, const Expression* filter) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (AreEqual(arguments[i].value.get(), value) && AreEqual(arguments[i].filter.get(), filter)) return i;
  }
  arguments.push_back({value != nullptr ? value->Copy() : nullptr, filter != nullptr ? filter->Copy() : nullptr});
  return arguments.size() - 1;
}

bool Reduction::Plan(duckdb::ClientContext& context, ContextRuntime::Phase phase) {
  grouping.rows = grouping.rows_in_a_group = source->collection->rows();
  if (!keys.empty()) {
    for (const Argument& argument : arguments) {
      if (const auto column = ColumnOf(argument); column && argument.spec.sum) grouping.stored_packings[*column];
    }
    presence = ArgumentOf(nullptr, nullptr);
    if (!PlanGroups(context, *source, keys, grouping, dictionaries, phase)) return false;
  }
  ChooseSummaries();
  double groups = 1;
  for (const uint64_t size : grouping.space.sizes) groups *= static_cast<double>(size);
  double bytes = 0;
  for (const Argument& argument : arguments) bytes += groups * static_cast<double>(argument.spec.BytesPerGroup());
  // Keys that go together, such as each mooring's latitude and longitude, leave most of their product empty.
  const bool is_sparse = groups > (2 * grouping.rows) + (1 << 16);
  return !is_sparse && grouping.rows < 0x1p62 &&
         bytes <= static_cast<double>(ContextRuntime(context).memory_limit()) / 3;
}

void Reduction::ChooseSummaries() {
  for (Argument& argument : arguments) {
    SummarySpec& spec = argument.spec;
    spec.most_rows = grouping.rows_in_a_group;
    if (const auto column = ColumnOf(argument)) spec.stored_packing = grouping.stored_packings[*column];
    if (spec.sum && spec.domain == Domain::kInteger) {
      const auto bits = static_cast<int>(8 * ElementSize(ElementTypeOf(argument.value->return_type)));
      spec.wide_sum = std::ldexp(std::max(spec.most_rows, 1.0), bits) > 0x1p53;
      spec.sum = !spec.wide_sum;
    }
  }
}

void WriteAggregate(const Aggregate& aggregate, const Summary& summary, IndexRange groups, duckdb::Vector& out) {
  const Measure measure = aggregate.measure;
  if (measure == Measure::kCount) {
    summary.Counts(groups, reinterpret_cast<uint64_t*>(out.GetData()));
    return;
  }
  RowMask present;
  summary.HasValues(groups, present.data());
  if (measure == Measure::kSampleVariance || measure == Measure::kSampleDeviation) {
    for (uint64_t i = 0; i < groups.size(); ++i) present[i] = summary.MomentsOf(groups.begin + i).count > 1 ? 1 : 0;
  }
  if (CountRows(present.data(), groups.size()) != groups.size()) {
    duckdb::FlatVector::Validity(out).Initialize(kBatchRows);
    BitsOfMask(present.data(), groups.size(), duckdb::FlatVector::Validity(out).GetData());
  }

  if (aggregate.type == LogicalType::HUGEINT) {
    Write<duckdb::hugeint_t>(groups, out, [&](uint64_t group) {
      const __int128 sum = summary.IntegerSum(group);
      return duckdb::hugeint_t(static_cast<int64_t>(sum >> 64), static_cast<uint64_t>(sum));
    });
  } else if (measure == Measure::kSum || measure == Measure::kMean) {
    summary.Sums(groups, measure == Measure::kMean, duckdb::FlatVector::GetData<double>(out));
  } else if (measure == Measure::kMin || measure == Measure::kMax) {
    WriteExtreme(measure == Measure::kMax, summary, groups, out);
  } else {
    Write<double>(groups, out, [&](uint64_t group) { return Spread(measure, summary.MomentsOf(group)); });
  }
}

}  // namespace beacon
