#include "sql/exports/lineage.h"

#include <unordered_set>

#include "cf/units.h"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "sql/arrays/scan_binding.h"
#include "sql/bound_expression.h"
#include "sql/model_time.h"
#include "sql/rows/row_reader.h"

namespace beacon {
namespace {

using duckdb::ColumnBinding;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

ColumnMeaning MeaningInFile(const Table& table, const ColumnInfo& column) {
  ColumnMeaning meaning{.is_attribute = column.kind == ColumnKind::kVariableAttribute ||
                                        column.kind == ColumnKind::kGroupAttribute};
  if (column.kind != ColumnKind::kVariable) return meaning;
  for (const char* name : ColumnMeaning::kCarriedAttributes) {
    const Attribute* attribute = FindAttribute(table.dataset().variables[column.owner].attributes, name);
    if (attribute != nullptr && attribute->texts.size() == 1) meaning.attributes[name] = attribute->texts[0];
  }
  meaning.attributes.erase("units");
  return meaning;
}

void SetUnits(const Column& column, ColumnMeaning& meaning) {
  meaning.attributes.erase("units");
  const auto is_the_first = [&](const auto& units) {
    return CompareUnits(column.units.begin()->first, units.first) == UnitRelation::kSame;
  };
  if (!column.units.empty() && std::ranges::all_of(column.units, is_the_first))
    meaning.attributes["units"] = column.units.begin()->first;
}

class Tracer {
 public:
  explicit Tracer(LogicalOperator& plan, bool follows_aggregates = false) : follows_aggregates_(follows_aggregates) {
    Index(plan);
  }

  ColumnMeaning Of(const ColumnBinding& binding) {
    const auto found = operators_.find(binding.table_index);
    if (found == operators_.end()) return {};
    LogicalOperator& op = *found->second;
    const size_t n = binding.column_index;
    switch (op.type) {
      case LogicalOperatorType::LOGICAL_PROJECTION:
        return Of(*op.expressions[n]);
      case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
        if (binding.table_index == aggregate.groupings_index) return {};
        return Of(binding.table_index == aggregate.group_index ? *aggregate.groups[n] : *op.expressions[n]);
      }
      case LogicalOperatorType::LOGICAL_UNION:
      case LogicalOperatorType::LOGICAL_EXCEPT:
      case LogicalOperatorType::LOGICAL_INTERSECT: {
        ColumnMeaning meaning = Of(op.children[0]->GetColumnBindings()[n]);
        for (size_t i = 1; i < op.children.size(); ++i)
          meaning.KeepWhatIsAlsoIn(Of(op.children[i]->GetColumnBindings()[n]));
        return meaning;
      }
      case LogicalOperatorType::LOGICAL_CTE_REF: {
        const auto definition = operators_.find(op.Cast<duckdb::LogicalCTERef>().cte_index);
        if (definition == operators_.end() || definition->second->type != LogicalOperatorType::LOGICAL_MATERIALIZED_CTE)
          return {};
        return Of(definition->second->children[0]->GetColumnBindings()[n]);
      }
      case LogicalOperatorType::LOGICAL_GET:
        return OfScan(op.Cast<duckdb::LogicalGet>(), n);
      default:
        return {};
    }
  }

 private:
  void Index(LogicalOperator& op) {
    for (const duckdb::idx_t table : op.GetTableIndex()) operators_.emplace(table, &op);
    for (const auto& child : op.children) Index(*child);
  }

  ColumnMeaning Of(const duckdb::Expression& expression) {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF)
      return Of(expression.Cast<duckdb::BoundColumnRefExpression>().binding);
    if (follows_aggregates_ && expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
      static const std::set<std::string> in_same_units{"avg",    "mean",   "min",          "max",
                                                       "median", "stddev", "weighted_avg", "interpolate_at"};
      const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
      if (in_same_units.contains(call.function.name) && expression.return_type.IsNumeric())
        return Of(WithoutWidening(*call.children[0]));
    }
    // A model time cannot be written without its calendar, whatever has been done to it.
    ColumnMeaning meaning;
    if (expression.return_type != ModelTimeType()) return meaning;
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression& child) {
      if (child.return_type == expression.return_type)
        meaning.attributes.insert(Of(child).attributes.extract("calendar"));
    });
    return meaning;
  }

  ColumnMeaning OfScan(duckdb::LogicalGet& scan, size_t n) {
    if (n >= scan.GetColumnIds().size()) return {};
    const duckdb::column_t id = scan.GetColumnIds()[n].GetPrimaryIndex();
    if (const RowTable* table = RowReader::TableOf(scan.bind_data.get());
        table != nullptr && id < table->columns().size()) {
      ColumnMeaning meaning = table->meanings()[id];
      SetUnits(table->columns()[id], meaning);
      return meaning;
    }
    const ScanBinding* binding = ScanBindingOf(scan);
    if (binding == nullptr || ColumnOfId(id) >= binding->collection->columns().size()) return {};
    const Column& column = binding->collection->columns()[ColumnOfId(id)];
    std::optional<ColumnMeaning> meaning;
    for (const auto& [schema, table] : SamplesOf(*binding->collection)) {
      const ColumnInfo* info = schema->Find(column.name);
      if (info == nullptr) continue;
      const ColumnMeaning own = MeaningInFile(*table, *info);
      if (!meaning) meaning = own;
      meaning->KeepWhatIsAlsoIn(own);
    }
    if (!meaning) meaning.emplace();
    SetUnits(column, *meaning);
    return *meaning;
  }

  // The first file of each layout.
  using Samples = std::vector<std::pair<const FileSchema*, std::shared_ptr<const Table>>>;

  const Samples& SamplesOf(const Collection& collection) {
    constexpr size_t kMostSamples = 64;
    const auto [entry, is_new] = samples_.try_emplace(&collection);
    std::unordered_set<const FileSchema*> seen{nullptr};
    for (size_t file = 0; is_new && file < collection.files().size() && entry->second.size() < kMostSamples; ++file) {
      const FileSchema* schema = collection.files()[file].schema;
      if (seen.insert(schema).second) entry->second.emplace_back(schema, collection.TableOf(file));
    }
    return entry->second;
  }

  std::map<duckdb::idx_t, LogicalOperator*> operators_;
  std::map<const Collection*, Samples> samples_;
  bool follows_aggregates_;
};

}  // namespace

std::vector<ColumnMeaning> MeaningsOf(LogicalOperator& plan) {
  Tracer tracer(plan);
  std::vector<ColumnMeaning> meanings;
  for (const ColumnBinding& binding : plan.GetColumnBindings()) meanings.push_back(tracer.Of(binding));
  return meanings;
}

std::vector<std::string> UnitsOf(LogicalOperator& plan) {
  Tracer tracer(plan, true);
  std::vector<std::string> units;
  for (const ColumnBinding& binding : plan.GetColumnBindings()) units.push_back(tracer.Of(binding).attributes["units"]);
  return units;
}

}  // namespace beacon
