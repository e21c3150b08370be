#include "cf/table.h"

#include <algorithm>
#include <format>
#include <numeric>

#include "cf/cells.h"
#include "cf/coordinates.h"
#include "cf/units.h"
#include "common/text.h"

namespace beacon {
namespace {

// The 0-based index along one axis.
class IndexArray final : public Array {
 public:
  explicit IndexArray(uint64_t size) : Array({size}, sizeof(int64_t)) {}

  void Read(const Box& box, ReadContext& /*context*/, Block& out) const override {
    out.shape = box.extent;
    out.elements.Reset(box.extent[0] * sizeof(int64_t));
    auto* indexes = out.elements.as<int64_t>();
    std::iota(indexes, indexes + box.extent[0], static_cast<int64_t>(box.origin[0]));
  }
};

ColumnType TypeOf(const Attribute& attribute) { return {ValueTypeOf(attribute.type), attribute.count() > 1}; }

void AddAttributes(const std::string& prefix, const std::vector<Attribute>& attributes, const ColumnInfo& like,
                   std::vector<ColumnInfo>& columns) {
  for (size_t i = 0; i < attributes.size(); ++i) {
    ColumnInfo& column = columns.emplace_back(like);
    column.name.reserve(prefix.size() + 1 + attributes[i].name.size());
    column.name.append(prefix).append(1, '.').append(attributes[i].name);
    column.type = TypeOf(attributes[i]);
    column.attribute = i;
  }
}

// For the variables in groups, and their attributes.
void AddBareNames(const std::vector<Variable>& variables, std::vector<ColumnInfo>& columns) {
  std::map<std::string_view, size_t> uses;
  for (const Variable& variable : variables) ++uses[BaseName(variable.name)];
  for (size_t i = 0, count = columns.size(); i < count; ++i) {
    if (columns[i].kind != ColumnKind::kVariable && columns[i].kind != ColumnKind::kVariableAttribute) continue;
    const std::string& name = variables[columns[i].owner].name;
    if (BaseName(name) == name || uses[BaseName(name)] > 1) continue;
    ColumnInfo bare = columns[i];
    bare.name.erase(0, name.size() - BaseName(name).size());
    bare.is_hidden = true;
    columns.push_back(std::move(bare));
  }
}

std::string SqlList(std::vector<std::string> names) {
  for (std::string& name : names) name = Quoted(name, '\'');
  return std::format("[{}]", Join(names, ", "));
}

}  // namespace

std::string TableOptions::ToString() const {
  std::string text =
      std::format("{} {} {}", decoding.decode, decoding.valid_range, dimensions ? SqlList(*dimensions) : "");
  for (const auto& [variable, target] : units) text += SqlList({variable, target});
  return text;
}

Table::Table(Dataset dataset, const TableOptions& options)
    : dataset_(std::move(dataset)),
      decoding_(options.decoding),
      ragged_(options.dimensions ? std::nullopt : FlattenRagged(dataset_)),
      axes_(FindAxes(dataset_)) {
  if (ragged_) {
    grid_ = NamedGrid(axes_, {ragged_->observations});
  } else if (options.dimensions) {
    grid_ = NamedGrid(axes_, *options.dimensions);
  } else {
    grid_ = DefaultGrid(dataset_, axes_);
  }
  if (!grid_) return;
  PlanConversions(options.units);
  shape_ = axes_.Sizes(*grid_);
  rows_ = CellCount(shape_);
}

Table::Table(std::shared_ptr<const Table> like, Shape shape, std::unique_ptr<const Values> values)
    : like_(std::move(like)),
      values_(std::move(values)),
      shape_(std::move(shape)),
      rows_(grid() ? CellCount(shape_) : 0) {}

// The `units` attribute is changed too, so that it stays true of the values.
void Table::PlanConversions(const std::map<std::string, std::string>& units) {
  for (size_t i = 0; i < dataset_.variables.size() && !units.empty(); ++i) {
    Variable& variable = dataset_.variables[i];
    const auto target = units.find(variable.name);
    if (target == units.end()) continue;
    const std::string own(TextAttribute(variable, "units"));
    const bool is_quantity = IsNumeric(variable.type) && !own.empty() && !EncodingOfVariable(i).time;
    Conversion& conversion = conversions_[i];
    conversion.linear = is_quantity ? UnitConversion(own, target->second) : std::nullopt;
    if (conversion.linear) {
      std::ranges::find(variable.attributes, "units", &Attribute::name)->texts = {target->second};
    } else {
      conversion.problem = own.empty() ? std::format("it has no units to convert to '{}'", target->second)
                                       : std::format("its units '{}' cannot be converted to '{}'", own, target->second);
    }
  }
}

Encoding Table::EncodingOfVariable(size_t index) const {
  const Variable& variable = dataset_.variables.at(index);
  const Placement& placement = axes_.placements[index];
  const Variable* bounded = placement.bounds_of ? &dataset_.variables[*placement.bounds_of] : nullptr;
  Encoding encoding = EncodingOf(dataset_, variable, bounded, decoding_);
  if (placement.holds_strings) encoding.element_size = variable.array->shape().back();
  if (const auto conversion = conversions_.find(index); conversion != conversions_.end()) {
    if (conversion->second.linear) encoding.Convert(*conversion->second.linear);
    if (encoding.problem.empty()) encoding.problem = conversion->second.problem;
  }
  return encoding;
}

ColumnInfo Table::VariableColumn(size_t index, const Grid& grid) const {
  const Placement& placement = axes_.placements[index];
  const bool is_on_grid = IsOnGrid(placement, grid);
  Encoding encoding = EncodingOfVariable(index);
  ColumnInfo column{.name = dataset_.variables[index].name,
                    .type = {encoding.type},
                    .is_hidden = !is_on_grid || dataset_.variables[index].is_derived,
                    .owner = static_cast<uint32_t>(index),
                    .notice = encoding.notice.empty() ? placement.notice : encoding.notice};
  if (const std::optional<ElementType> own = dataset_.variables[index].nullable_type; own && !encoding.time)
    column.type.value = ValueTypeOf(*own);
  if (IsNumeric(encoding.stored) && !encoding.time && decoding_.decode)
    column.units = TextAttribute(dataset_.variables[index], "units");
  if (!is_on_grid) {
    column.problem = std::format("is not on the grid {}; to read it, pass dimensions => {}", SqlList(axes_.Names(grid)),
                                 SqlList(axes_.Names(placement.axes)));
  } else if (!encoding.problem.empty()) {
    column.problem = "cannot be decoded: " + encoding.problem;
  }
  return column;
}

std::vector<ColumnInfo> Table::Columns() const {
  if (like_) return like_->Columns();
  std::vector<ColumnInfo> columns;
  if (!grid_) return columns;
  const std::vector<Variable>& variables = dataset_.variables;
  size_t count = variables.size() + dataset_.omissions.size() + grid_->size();
  for (const Variable& variable : variables) count += variable.attributes.size();
  for (const Group& group : dataset_.groups) count += group.attributes.size();
  columns.reserve(count);

  for (size_t i = 0; i < variables.size(); ++i) columns.push_back(VariableColumn(i, *grid_));
  for (uint32_t i = 0; i < variables.size(); ++i) {
    AddAttributes(variables[i].name, variables[i].attributes,
                  {.kind = ColumnKind::kVariableAttribute, .is_hidden = columns[i].is_hidden, .owner = i}, columns);
  }
  for (uint32_t i = 0; i < dataset_.groups.size(); ++i) {
    const Group& group = dataset_.groups[i];
    AddAttributes(group.path.empty() ? "" : group.path + "/", group.attributes,
                  {.kind = ColumnKind::kGroupAttribute, .owner = i}, columns);
  }
  for (const Omission& omission : dataset_.omissions) {
    columns.push_back({.name = omission.name,
                       .kind = ColumnKind::kOmitted,
                       .is_hidden = true,
                       .problem = "cannot be read: " + omission.reason});
  }
  for (uint32_t i = 0; i < grid_->size(); ++i) {
    const AxisInfo& axis = axes_.axes[(*grid_)[i]];
    if (axis.has_coordinate) continue;
    columns.push_back(
        {.name = axis.name, .type = {ValueType::kInt64}, .kind = ColumnKind::kIndex, .is_hidden = true, .owner = i});
  }
  if (!ragged_) AddCellSizes(columns);
  if (dataset_.has_bare_variables) AddBareNames(variables, columns);
  for (uint32_t i = 0; dataset_.has_bare_attributes && i < dataset_.groups[0].attributes.size(); ++i) {
    const Attribute& attribute = dataset_.groups[0].attributes[i];
    columns.push_back({attribute.name, TypeOf(attribute), ColumnKind::kGroupAttribute, true, 0, i});
  }
  return columns;
}

void Table::AddCellSizes(std::vector<ColumnInfo>& columns) const {
  const std::optional<uint32_t> longitude = FindRole(*this, Role::kLongitude);
  const std::optional<uint32_t> latitude = longitude ? FindRole(*this, Role::kLatitude) : std::nullopt;
  if (latitude)
    columns.push_back({"_cell_area", {ValueType::kFloat64}, ColumnKind::kCellArea, true, *longitude, *latitude});
  if (const std::optional<uint32_t> time = FindRole(*this, Role::kTime))
    columns.push_back({"_cell_duration", {ValueType::kFloat64}, ColumnKind::kCellDuration, true, *time});
}

Field Table::VariableField(size_t variable) const {
  if (like_) {
    Field field = like_->VariableField(variable);
    field.array = values_->ArrayOf(variable);
    if (IsOnGrid(axes().placements[variable], grid().value()) &&
        !std::ranges::equal(field.array->shape(), field.axes, {}, {}, [&](size_t axis) { return shape_[axis]; }))
      throw Error("'{}' has another length than other variables on its dimensions", field.name);
    return field;
  }
  Field field{.name = dataset_.variables.at(variable).name, .array = dataset_.variables[variable].array};
  field.encoding = EncodingOfVariable(variable);
  field.type = {field.encoding.type};
  if (ragged_ && ragged_->moved.contains(variable)) field.ragged = ragged_->moved.at(variable);
  const Grid& grid = grid_.value();
  if (!IsOnGrid(axes_.placements[variable], grid)) return field;
  for (const size_t axis : axes_.placements[variable].axes)
    field.axes.push_back(std::ranges::find(grid, axis) - grid.begin());
  return field;
}

Field Table::FieldOf(const ColumnInfo& column) const {
  const auto of_cells = [&](const auto& make) {
    return WithErrorContext([&] { return std::format("'{}' is not known", column.name); }, make);
  };
  Field field;
  switch (column.kind) {
    case ColumnKind::kVariable:
      if (!IsOnGrid(axes().placements.at(column.owner), grid().value()))
        throw Error("'{}' is not on the grid", column.name);
      field = VariableField(column.owner);
      break;
    case ColumnKind::kIndex:
      field.encoding = Encoding::Plain(ElementType::kInt64);
      field.array = std::make_shared<IndexArray>(shape_.at(column.owner));
      field.axes = {column.owner};
      break;
    case ColumnKind::kVariableAttribute:
      field.attribute = &dataset().variables.at(column.owner).attributes.at(column.attribute);
      break;
    case ColumnKind::kGroupAttribute:
      if (like_) field.own_attribute = std::make_shared<Attribute>(values_->RootAttribute(column.attribute));
      field.attribute =
          like_ ? field.own_attribute.get() : &dataset_.groups.at(column.owner).attributes.at(column.attribute);
      break;
    case ColumnKind::kCellArea:
      field = of_cells([&] { return CellAreas(*this, column.owner, column.attribute); });
      break;
    case ColumnKind::kCellDuration:
      field = of_cells([&] { return CellDurations(*this, column.owner); });
      break;
    case ColumnKind::kOmitted:
      break;
  }
  field.name = column.name;
  field.type = field.attribute != nullptr ? TypeOf(*field.attribute) : ColumnType{field.encoding.type};
  return field;
}

}  // namespace beacon
