#include "formats/zarr/attributes.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_set>

#include "formats/zarr/fill_value.h"

namespace beacon::zarr {
namespace {

template <typename T>
void AppendNumber(T number, Attribute& attribute) {
  attribute.numbers.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

Attribute ConvertAttribute(const std::string& name, const Json& json) {
  Attribute attribute{.name = name};
  if (json.is_null()) return attribute;
  const std::span<const Json> items = json.Is<Json::List>() ? std::span(json.Items()) : std::span(&json, 1);
  const auto all = [&](auto test) { return !items.empty() && std::ranges::all_of(items, test); };
  if (all(&Json::Is<std::string>)) {
    for (const Json& item : items) attribute.texts.push_back(item.Text());
  } else if (all(&Json::Is<bool>)) {
    attribute.type = ElementType::kBool;
    for (const Json& item : items) AppendNumber(std::get<bool>(item.value), attribute);
  } else if (all(&Json::Is<int64_t>)) {
    attribute.type = ElementType::kInt64;
    for (const Json& item : items) AppendNumber(std::get<int64_t>(item.value), attribute);
  } else if (all([](const Json& item) { return item.is_integer() && item.Number() >= 0; })) {
    attribute.type = ElementType::kUInt64;
    for (const Json& item : items) AppendNumber(item.Count(), attribute);
  } else if (all(&Json::is_number)) {
    attribute.type = ElementType::kFloat64;
    for (const Json& item : items) AppendNumber(item.Number(), attribute);
  } else {
    attribute.texts.push_back(json.Dump());
  }
  return attribute;
}

}  // namespace

std::vector<Attribute> ConvertAttributes(const Json& attributes) {
  std::vector<Attribute> converted;
  // Of two members with one name, the last counts.
  std::unordered_set<std::string_view> seen{kDimensionsAttribute};
  for (const auto& [name, value] : std::views::reverse(attributes.Entries())) {
    if (seen.insert(name).second) converted.push_back(ConvertAttribute(name, value));
  }
  std::ranges::reverse(converted);
  return converted;
}

void DecodeFillAttribute(const Member& member, std::vector<Attribute>& attributes) {
  const auto fill = std::ranges::find(attributes, "_FillValue", &Attribute::name);
  if (fill == attributes.end() || fill->texts.size() != 1) return;
  const std::optional<std::string> bytes = DecodeBase64(fill->texts[0]);
  if (!bytes) return;
  if (member.kind == Member::Kind::kBytes) {
    fill->texts = {*bytes};
  } else if (member.number.kind == NumberFormat::Kind::kFloat && bytes->size() == sizeof(double)) {
    *fill = {.name = fill->name, .type = ElementType::kFloat64, .numbers = *bytes};
  }
}

}  // namespace beacon::zarr
