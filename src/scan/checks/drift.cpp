#include <algorithm>

#include "cf/units.h"
#include "common/text.h"
#include "scan/checks/facts.h"

namespace beacon::checks {
namespace {

std::string TypeName(ColumnType type) {
  constexpr std::array kNames{"TINYINT", "UTINYINT",  "SMALLINT",     "USMALLINT",      "INTEGER", "UINTEGER",
                              "BIGINT",  "UBIGINT",   "FLOAT",        "DOUBLE",         "BOOLEAN", "VARCHAR",
                              "HUGEINT", "TIMESTAMP", "TIMESTAMP_NS", "MODEL_TIMESTAMP"};
  return kNames.at(static_cast<size_t>(type.value));
}

// Each file that differs from the commonest.
void Compare(const std::vector<std::pair<const Facts*, const Trait*>>& files, Problems& problems) {
  std::map<std::string_view, size_t> counts;
  for (const auto& [facts, trait] : files) ++counts[trait->key];
  const auto [model, usual] = std::ranges::max(files, {}, [&](const auto& file) { return counts[file.second->key]; });
  // Profiles and tiles each have coordinates of their own.
  if (usual->kind == "grid" && counts.size() > 2 && 2 * counts.size() > files.size() + 2) return;
  for (const auto& [facts, trait] : files) {
    if (trait->key == usual->key) continue;
    const bool has_both = !trait->key.empty() && !usual->key.empty();
    if (trait->kind == "units" && has_both && CompareUnits(trait->key, usual->key) == UnitRelation::kSame) continue;
    problems.push_back({facts->path, trait->kind, trait->variable,
                        std::format("{}, but {} in {}", trait->text,
                                    trait->text == usual->text ? "others between" : usual->text, model->path)});
  }
}

std::vector<Trait> TraitsOf(const FileSchema& schema) {
  std::vector<Trait> traits;
  for (const ColumnInfo& column : schema.columns()) {
    if (column.kind != ColumnKind::kVariable || column.is_hidden) continue;
    traits.push_back({"type", column.name, TypeName(column.type), TypeName(column.type)});
    if (column.type.value <= ValueType::kFloat64)
      traits.push_back(
          {"units", column.name, column.units, column.units.empty() ? "no units" : Quoted(column.units, '\'')});
  }
  return traits;
}

}  // namespace

void CheckTraits(const std::vector<const Facts*>& files, Problems& problems) {
  std::map<const FileSchema*, std::vector<Trait>> of_schemas;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::pair<const Facts*, const Trait*>>>
      by_subject;
  std::map<std::string_view, std::pair<const Facts*, size_t>> off_grid;
  for (const Facts* facts : files) {
    if (!of_schemas.contains(facts->schema)) of_schemas[facts->schema] = TraitsOf(*facts->schema);
    for (const std::vector<Trait>* traits : {&std::as_const(of_schemas[facts->schema]), &facts->traits}) {
      for (const Trait& trait : *traits) by_subject[{trait.kind, trait.variable}].emplace_back(facts, &trait);
    }
    for (const std::string& name : facts->off_grid) ++off_grid.try_emplace(name, facts, 0).first->second.second;
  }
  for (const auto& [subject, having] : by_subject) {
    Compare(having, problems);
    if (subject.first != "type" || 2 * having.size() <= files.size() || having.size() == files.size()) continue;
    for (const Facts* facts : files) {
      if (facts->schema->Find(subject.second) == nullptr)
        problems.push_back({facts->path, "missing", std::string(subject.second),
                            std::format("{} of {} files have it", having.size(), files.size())});
    }
  }
  for (const auto& [name, where] : off_grid) {
    problems.push_back({where.first->path, "off_grid", std::string(name),
                        std::format("in {} of {} files, it {}", where.second, files.size(),
                                    where.first->schema->Find(name)->problem)});
  }
}

}  // namespace beacon::checks
