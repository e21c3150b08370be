#include "export/attribute_columns.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "common/text.h"

namespace beacon {
namespace {

// They describe how the source was stored, or name its other variables, and would be false of the output.
bool IsOfTheSource(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::string_view>({"scale_factor",
                                                                  "add_offset",
                                                                  "missing_value",
                                                                  "valid_min",
                                                                  "valid_max",
                                                                  "valid_range",
                                                                  "actual_range",
                                                                  "calendar",
                                                                  "dtype",
                                                                  "bounds",
                                                                  "climatology",
                                                                  "coordinates",
                                                                  "grid_mapping",
                                                                  "cell_measures",
                                                                  "ancillary_variables",
                                                                  "formula_terms",
                                                                  "compress",
                                                                  "sample_dimension",
                                                                  "instance_dimension",
                                                                  "featureType",
                                                                  "CLASS",
                                                                  "NAME",
                                                                  "DIMENSION_LIST",
                                                                  "REFERENCE_LIST"});
  return name.empty() || name.starts_with('_') || std::ranges::find(kNames, name) != kNames.end();
}

// Empty unless the column has one value in all rows. That has no elements if it is NULL.
std::optional<Attribute> OnlyValue(const ExportColumn& column, size_t number, std::span<const Spool::Batch> batches,
                                   const Spool& spool) {
  std::optional<Attribute> only;
  ColumnValues values;
  for (const Spool::Batch& batch : batches) {
    if (!batch.parts[number].is_constant) return std::nullopt;
    spool.Get(batch.parts[number], {0, 1}, values);
    Attribute value{.type = column.type};
    if (values.is_null.empty() && column.type == ElementType::kText) value.texts.emplace_back(values.Text(0));
    if (values.is_null.empty() && column.type != ElementType::kText) value.numbers = AsText(values.elements.bytes());
    if (only && (only->texts != value.texts || only->numbers != value.numbers)) return std::nullopt;
    only = std::move(value);
  }
  return only.value_or(Attribute());
}

Attribute NumberList(std::string_view text) {
  Attribute list{.type = ElementType::kFloat64};
  for (const std::string_view item : Split(text, "[, ]")) {
    double number = std::numeric_limits<double>::quiet_NaN();
    std::from_chars(item.begin(), item.end(), number);
    list.numbers.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  return list;
}

}  // namespace

AttributeColumns::AttributeColumns(std::span<const ExportColumn> columns, std::span<const Spool::Batch> batches,
                                   const Spool& spool, std::span<const size_t> dimensions) {
  std::set<std::string_view> owners;
  for (const ExportColumn& column : columns) {
    if (!column.is_attribute) owners.insert(column.name);
  }
  if (owners.empty()) return;
  owners.insert("");
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t dot = columns[i].name.rfind('.');
    const std::string owner = columns[i].name.substr(0, dot);
    if (!columns[i].is_attribute || dot == std::string::npos || !owners.contains(owner) ||
        std::ranges::count(dimensions, i) > 0)
      continue;
    std::optional<Attribute> value = OnlyValue(columns[i], i, batches, spool);
    if (!value) continue;
    taken_.insert(i);
    const std::string name = columns[i].name.substr(dot + 1);
    if (value->count() == 0 || IsOfTheSource(name)) continue;
    if (columns[i].is_number_list) value = NumberList(value->texts[0]);
    value->name = LegalNames().Claim(name);
    by_owner_.emplace(owner, std::move(*value));
  }
}

void AttributeColumns::AddTo(const std::string& owner, std::vector<Attribute>& attributes) const {
  for (auto [entry, end] = by_owner_.equal_range(owner); entry != end; ++entry) {
    if (FindAttribute(attributes, entry->second.name) == nullptr) attributes.push_back(entry->second);
  }
}

void AddHistory(const std::string& line, std::vector<Attribute>& attributes) {
  const auto earlier = std::ranges::find(attributes, "history", &Attribute::name);
  if (earlier == attributes.end()) {
    attributes.push_back({.name = "history", .texts = {line}});
  } else {
    *earlier = {.name = "history", .texts = {earlier->texts.empty() ? line : earlier->texts[0] + '\n' + line}};
  }
}

std::string LegalNames::Claim(std::string name) {
  constexpr size_t kMostBytes = 240;
  if (name.size() > kMostBytes) name = ToValidUtf8(name.substr(0, kMostBytes));
  std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' ' || c == 0x7F; }, '_');
  if (name.ends_with(' ')) name.back() = '_';
  const auto first = static_cast<unsigned char>(name[0]);
  if ((std::isalnum(first) == 0 && first != '_' && first < 0x80) || name.starts_with("__")) name.insert(0, "v");
  while (!taken_.insert(name).second) name += '_';
  return name;
}

}  // namespace beacon
