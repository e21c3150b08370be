#include "scan/merge.h"

#include <algorithm>
#include <format>
#include <map>
#include <unordered_map>
#include "cf/units.h"

namespace beacon {
namespace {

bool IsTime(ValueType type) { return type >= ValueType::kTimestamp; }

// The widths, in bits, of the widest numbers of each kind.
struct Widths {
  size_t signed_bits = 0;
  size_t unsigned_bits = 0;
  size_t float_bits = 0;

  explicit Widths(const TypeSamples& types) {
    for (const auto& [type, path] : types) {
      if (type >= ValueType::kBool) continue;
      const auto element = static_cast<ElementType>(type);
      size_t& integer_bits = static_cast<int>(type) % 2 == 1 ? unsigned_bits : signed_bits;
      size_t& bits = IsInteger(element) ? integer_bits : float_bits;
      bits = std::max(bits, 8 * ElementSize(element));
    }
  }

  size_t integer_bits() const { return std::max(signed_bits, unsigned_bits); }
};

ValueType WidenNumbers(const Widths& widths) {
  if (widths.float_bits != 0) {
    return widths.float_bits == 32 && widths.integer_bits() <= 16 ? ValueType::kFloat32 : ValueType::kFloat64;
  }
  const bool is_signed = widths.signed_bits != 0;
  switch (is_signed ? std::max(widths.signed_bits, 2 * widths.unsigned_bits) : widths.unsigned_bits) {
    case 8:
      return is_signed ? ValueType::kInt8 : ValueType::kUInt8;
    case 16:
      return is_signed ? ValueType::kInt16 : ValueType::kUInt16;
    case 32:
      return is_signed ? ValueType::kInt32 : ValueType::kUInt32;
    case 64:
      return is_signed ? ValueType::kInt64 : ValueType::kUInt64;
    default:
      return ValueType::kInt128;
  }
}

std::string Describe(const TypeSamples::value_type& sample) {
  const auto [type, path] = sample;
  std::string kind = "a number";
  if (type == ValueType::kText) kind = "text";
  if (IsTime(type)) kind = type == ValueType::kModelTime ? "a date of a 360_day or all_leap calendar" : "a timestamp";
  return std::format("{} in {}", kind, *path);
}

struct Merging {
  Column column{.is_hidden = true};
  bool is_attribute = true;
  TypeSamples types;
  const std::string* index_in = nullptr;
  bool is_stored = false;

  void Add(const ColumnInfo& info, const std::string& path) {
    column.is_hidden &= info.is_hidden;
    is_attribute &= info.kind == ColumnKind::kVariableAttribute || info.kind == ColumnKind::kGroupAttribute;
    if (info.kind == ColumnKind::kIndex && index_in == nullptr) index_in = &path;
    is_stored |= info.kind != ColumnKind::kIndex;
    if (!info.units.empty()) column.units.try_emplace(info.units, path);
    column.type.is_list |= info.type.is_list;
    if (info.kind != ColumnKind::kOmitted) types.try_emplace(info.type.value, &path);
    if (!info.problem.empty() && column.problem.empty()) {
      column.problem = std::format("{}: '{}' {}", path, info.name, info.problem);
    }
    if (!info.notice.empty() && column.notices.empty()) {
      column.notices.push_back(std::format("{}: '{}' {}", path, info.name, info.notice));
    }
  }

  Column Finish() {
    if (!types.empty()) Widen(types, column);
    if (is_stored && index_in != nullptr) {
      column.notices = {
          std::format("{}: '{}' has no values in this file, so here it is the 0-based index along that dimension",
                      *index_in, column.name)};
    }
    return std::move(column);
  }
};

// A spelling is compared with several others, so that an unknown one hides no difference.
void CheckUnits(const Column& column, Runtime& runtime) {
  constexpr size_t kMaxCompared = 16;
  const auto first = column.units.begin();
  for (auto one = first; one != column.units.end(); ++one) {
    size_t compared = 0;
    for (auto other = first; other != one && compared < kMaxCompared; ++other, ++compared) {
      const UnitRelation relation = CompareUnits(other->first, one->first);
      if (relation == UnitRelation::kSame) continue;
      const std::string contrast = std::format("'{}' is in '{}' in {}, but in '{}' in {}", column.name, other->first,
                                               other->second, one->first, one->second);
      if (relation == UnitRelation::kDifferent) {
        throw Error("{0}; pass units => {{'{1}': '{2}'}} to convert it, or read \"{1}.units\" as well", contrast,
                    column.name, other->first);
      }
      if (other == first) runtime.Notify(contrast + ", and whether those are one unit is not known");
    }
  }
}

}  // namespace

void Widen(const TypeSamples& types, Column& column) {
  const auto& lowest = *types.begin();
  const auto& highest = *types.rbegin();
  column.type.value = highest.first;
  if (types.size() == 1) return;
  const std::string contrast = std::format("'{}' is {}, but {}", column.name, Describe(lowest), Describe(highest));
  if (IsTime(highest.first)) {
    if (!IsTime(lowest.first) || highest.first == ValueType::kModelTime) {
      column.problem = contrast + "; read these files apart, or pass decode => false";
    }
  } else if (highest.first == ValueType::kText) {
    column.notices.push_back(contrast + ", so it is read as text");
  } else {
    const Widths widths(types);
    column.type.value = WidenNumbers(widths);
    if (widths.float_bits != 0 && widths.integer_bits() == 64) {
      const auto wide = types.contains(ValueType::kInt64) ? ValueType::kInt64 : ValueType::kUInt64;
      column.notices.push_back(std::format(
          "'{}' is a 64-bit integer in {} and a float elsewhere, so it is read as DOUBLE, which rounds above 2^53",
          column.name, *types.at(wide)));
    }
  }
}

void CheckUse(const std::vector<Column>& columns, std::span<const size_t> used, Runtime& runtime) {
  for (const size_t number : used) {
    const Column& column = columns.at(number);
    if (!column.problem.empty()) throw Error("{}", column.problem);
    const auto is_its_units = [&](size_t other) { return columns[other].name == column.name + ".units"; };
    if (column.units.size() > 1 && std::ranges::none_of(used, is_its_units)) CheckUnits(column, runtime);
    for (const std::string& notice : column.notices) runtime.Notify(notice);
  }
}

std::vector<Column> MergeSchemas(const std::vector<SchemaSample>& samples) {
  std::vector<Merging> merging;
  std::unordered_map<std::string_view, size_t> positions;
  for (const auto& [schema, path] : samples) {
    for (const ColumnInfo& info : schema->columns()) {
      if (schema->Find(info.name) != &info) continue;
      const auto [position, is_new] = positions.try_emplace(info.name, merging.size());
      if (is_new) merging.emplace_back().column.name = info.name;
      merging[position->second].Add(info, path);
    }
  }
  std::ranges::stable_sort(merging, {}, [](const Merging& m) { return std::pair(m.column.is_hidden, m.is_attribute); });
  std::vector<Column> columns(merging.size());
  std::ranges::transform(merging, columns.begin(), &Merging::Finish);
  if (!positions.contains("_file")) {
    // A table needs a column, so a file that has nothing else shows its path.
    const bool is_hidden = !columns.empty() && !columns.front().is_hidden;
    columns.insert(is_hidden ? columns.end() : columns.begin(),
                   {.name = "_file", .is_hidden = is_hidden, .origin = Origin::kPath});
  }
  return columns;
}

}  // namespace beacon
