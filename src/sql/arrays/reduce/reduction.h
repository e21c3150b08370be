#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "scan/reduce/group_space.h"
#include "scan/reduce/summary.h"
#include "sql/arrays/bridge.h"
#include "sql/arrays/scan_plan.h"

namespace beacon {

using Expressions = std::vector<duckdb::unique_ptr<duckdb::Expression>>;

// An expression that some aggregates summarise, over the rows for which `filter` holds.
struct Argument {
  duckdb::unique_ptr<duckdb::Expression> value;  // Null to count rows.
  duckdb::unique_ptr<duckdb::Expression> filter;
  SummarySpec spec;
};

enum class Measure : uint8_t {
  kCount,
  kSum,
  kMean,
  kMin,
  kMax,
  kSampleVariance,
  kPopulationVariance,
  kSampleDeviation,
  kPopulationDeviation,
};

struct Aggregate {
  Measure measure;
  size_t argument;
  duckdb::LogicalType type;
  std::string name;
};

// The groups that a scan's keys make.
struct Grouping {
  std::vector<std::vector<size_t>> factors;  // The keys of each.
  GroupSpace space;
  // Upper bounds.
  double rows = 0;
  double rows_in_a_group = 0;
  // By column: how all files unpack it, if they all store it as integers of at most 16 bits and unpack it alike.
  std::map<size_t, std::optional<Packing>> stored_packings;
};

// GROUP BY as the scan itself runs it. Its expressions are over the columns of `source`.
struct Reduction {
  // False unless the aggregate, whose children must be over those columns, is one that positions can compute.
  bool AddAggregate(const duckdb::BoundAggregateExpression& aggregate);
  bool AddAggregate(Measure measure, const duckdb::Expression* value, const duckdb::Expression* filter,
                    Aggregate result);

  // Finds the groups by reading the coordinates of every file. False if the query had better run as rows.
  bool Plan(duckdb::ClientContext& context, ContextRuntime::Phase phase = ContextRuntime::Phase::kPlanning);

  duckdb::unique_ptr<ScanBinding> source;
  Expressions keys;
  std::vector<Argument> arguments;
  std::vector<Aggregate> aggregates;

  // Set by Plan.
  Grouping grouping;
  std::vector<std::shared_ptr<class KeyDictionary>> dictionaries;  // One for each factor.
  std::optional<size_t> presence;  // The argument that tells which groups have rows, if there are keys.

 private:
  size_t ArgumentOf(const duckdb::Expression* value, const duckdb::Expression* filter);
  void ChooseSummaries();
};

// Writes the aggregate's values for consecutive groups to a flat vector.
void WriteAggregate(const Aggregate& aggregate, const Summary& summary, IndexRange groups, duckdb::Vector& out);

}  // namespace beacon
