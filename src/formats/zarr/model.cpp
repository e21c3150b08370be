#include "formats/zarr/model.h"

#include <algorithm>
#include <array>

#include "array/codecs/byte_reader.h"
#include "array/padded_array.h"
#include "formats/zarr/attributes.h"
#include "formats/zarr/dimensions.h"
#include "formats/zarr/fill_value.h"
#include "formats/zarr/member_array.h"
#include "formats/zarr/record_array.h"

namespace beacon::zarr {
namespace {

class UnreadableArray final : public Array {
 public:
  UnreadableArray(Shape shape, size_t element_size, std::string reason)
      : Array(std::move(shape), element_size), reason_(std::move(reason)) {}

  void Read(const Box& /*box*/, ReadContext& /*context*/, Block& /*out*/) const override { throw Error("{}", reason_); }

 private:
  std::string reason_;
};

// Version 3 forbids reading a node with an unknown field, unless the field allows it.
void CheckFields(const Node& node) {
  constexpr auto kKnown = std::to_array<std::string_view>(
      {"zarr_format", "node_type", "attributes", "consolidated_metadata", "shape", "data_type", "chunk_grid",
       "chunk_key_encoding", "fill_value", "codecs", "dimension_names", "storage_transformers"});
  if (node.version == 2) return;
  for (const auto& [name, value] : node.metadata.Entries()) {
    if (std::ranges::find(kKnown, name) == kKnown.end() && !IsOptional(value)) {
      throw Error("the field '{}' must be understood, but is not supported", name);
    }
  }
}

NamedAxes AxesOf(const Node& node) {
  NamedAxes axes{.path = node.path, .shape = node.metadata.Required("shape").Counts()};
  const Json& own = node.metadata["dimension_names"];
  for (const Json& name : (own.is_null() ? node.attributes()[kDimensionsAttribute] : own).Items()) {
    axes.names.emplace_back(name.TextOr(""));
  }
  if (axes.names.empty()) axes.names.resize(axes.shape.size());
  if (axes.names.size() != axes.shape.size()) {
    throw Error("it has {} dimensions, but names {}", axes.shape.size(), axes.names.size());
  }
  return axes;
}

// The values that the format itself declares missing. `fill` is as ParseFillValue gives it.
Attribute MissingMarker(const Node& node, const DataType& type, const Member& member, const std::string& fill) {
  Attribute marker{.name = "fill_value", .type = member.element_type()};
  const Json& json = node.metadata["fill_value"];
  // xarray keeps its _FillValue there in version 2.
  const bool is_missing = node.version == 2 && !node.attributes()[kDimensionsAttribute].is_null() &&
                          (member.is_text() ? json.Is<std::string>() : !json.is_null());
  if (type.is_variable_text()) {
    if (is_missing) marker.texts = {fill};
    return marker;
  }
  Block block;
  Buffer spare;
  FillBlock({}, member.size, std::string_view(fill).substr(member.offset, member.size), block);
  ConvertValues(member, block, spare);
  const std::string_view element = AsText(block.elements.bytes());
  if (member.is_text()) {
    if (is_missing) marker.texts.emplace_back(*block.elements.as<std::string_view>());
  } else if (is_missing || (member.number.kind == NumberFormat::Kind::kFloat && element == DefaultFill(marker.type))) {
    marker.numbers = element;
  }
  if (member.is_time()) marker.numbers.append(reinterpret_cast<const char*>(&kNotATime), sizeof(kNotATime));
  return marker;
}

void DescribeTime(const Member& member, Variable& variable) {
  if (member.unit.empty()) return;
  if (member.kind == Member::Kind::kDatetime) {
    variable.time_units = member.unit + " since 1970-01-01";
  } else if (FindAttribute(variable.attributes, "units") == nullptr) {
    variable.attributes.push_back({.name = "units", .texts = {member.unit}});
  }
}

void AddArray(const Node& node, const std::string& name, const NamedAxes& axes, const ChunkSourceOf& chunks_of,
              Dataset& dataset) {
  const Json& type_json = node.metadata.Required(node.version == 2 ? "dtype" : "data_type");
  DataType type;
  try {
    type = ParseDataType(type_json);
  } catch (const Error& error) {
    dataset.omissions.push_back({name, error.what()});
    return;
  }
  std::optional<std::string> fill;
  std::shared_ptr<const Array> records;
  try {
    CheckFields(node);
    Layout layout = ParseLayout(node, axes.shape, type);
    fill = ParseFillValue(node.metadata["fill_value"], type);
    records = std::make_shared<RecordArray>(axes.shape, type.size, std::move(layout), chunks_of(node), *fill);
  } catch (const Error& error) {
    records = std::make_shared<UnreadableArray>(axes.shape, type.size, error.what());
  }
  for (const Member& member : type.members) {
    Variable variable{.name = name, .dimensions = axes.names};
    for (const std::string& part : member.path) variable.name += '/' + part;
    if (member.kind == Member::Kind::kUnsupported) {
      dataset.omissions.push_back({variable.name, member.problem});
      continue;
    }
    variable.type = member.element_type();
    variable.array = MemberOf(records, member);
    variable.attributes = ConvertAttributes(node.attributes());
    if (node.version == 3) DecodeFillAttribute(member, variable.attributes);
    DescribeTime(member, variable);
    if (fill) variable.missing_marker = MissingMarker(node, type, member, *fill);
    dataset.variables.push_back(std::move(variable));
  }
}

}  // namespace

Dataset BuildDataset(std::span<const Node> nodes, const std::string& root_name, const ChunkSourceOf& chunks_of) {
  const auto name_of = [&](const Node& node) -> const std::string& {
    return node.path.empty() ? root_name : node.path;
  };
  const auto about = [&](const Node& node, auto work) {
    WithErrorContext([&] { return std::format("the {} '{}'", node.is_array ? "array" : "group", name_of(node)); },
                     work);
  };
  Dataset dataset;
  std::vector<NamedAxes> arrays;
  for (const Node& node : nodes) {
    about(node, [&] {
      if (node.is_array) {
        arrays.push_back(AxesOf(node));
      } else {
        CheckFields(node);
        dataset.groups.push_back({node.path, ConvertAttributes(node.attributes())});
      }
    });
  }
  dataset.dimensions = DefineDimensions(arrays);
  auto axes = arrays.begin();
  for (const Node& node : nodes) {
    if (node.is_array) about(node, [&] { AddArray(node, name_of(node), *axes++, chunks_of, dataset); });
  }
  return dataset;
}

}  // namespace beacon::zarr
