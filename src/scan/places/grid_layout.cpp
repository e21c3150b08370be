#include "scan/places/grid_layout.h"

#include <algorithm>

#include "common/text.h"
#include "scan/index/record.h"

namespace beacon {
namespace {

struct Coordinate {
  Field field;
  std::vector<size_t> places;  // Among the variable's axes.
  size_t column = 0;
  std::optional<Role> role;
  std::vector<double> values;
};

// Empty unless the variable has all those axes.
std::vector<size_t> PlacesIn(const Field& variable, const std::vector<size_t>& axes) {
  std::vector<size_t> places(axes.size());
  std::ranges::transform(axes, places.begin(),
                         [&](size_t axis) { return std::ranges::find(variable.axes, axis) - variable.axes.begin(); });
  return std::ranges::count(places, variable.axes.size()) == 0 ? places : std::vector<size_t>();
}

std::vector<Coordinate> CoordinatesOf(const Table& table, const FileSchema& schema, const Field& variable,
                                      std::optional<size_t> time_place, std::span<const PointColumn> points) {
  std::vector<Coordinate> coordinates;
  std::vector<bool> is_placed(variable.axes.size());
  if (time_place) is_placed[*time_place] = true;
  const auto add = [&](Field field, std::optional<Role> role) {
    std::vector<size_t> places = PlacesIn(variable, field.axes);
    const std::optional<size_t> column = ColumnFor(points, field.name, role);
    if (places.empty() || !column || (time_place && std::ranges::count(places, *time_place) > 0)) return;
    if (points[*column].is_time != field.encoding.time.has_value())
      throw Error("of '{}' and the points' '{}', only one is a time", field.name, points[*column].name);
    for (const size_t place : places) is_placed[place] = true;
    coordinates.push_back({std::move(field), std::move(places), *column, role});
  };
  for (const Role role : {Role::kLongitude, Role::kLatitude}) {
    if (const std::optional<size_t> found = FindRole(table, role)) add(table.VariableField(*found), role);
  }
  const std::vector<std::string> names = table.axes().Names(table.grid().value());
  for (size_t place = 0; place < is_placed.size(); ++place) {
    const std::string& name = names[variable.axes[place]];
    const ColumnInfo* column = schema.Find(name);
    if (!is_placed[place] && column != nullptr && column->problem.empty()) add(table.FieldOf(*column), std::nullopt);
    if (!is_placed[place] && variable.array->shape()[place] > 1)
      throw Error("the points need a column for the axis '{}' of '{}'", name, variable.name);
  }
  return coordinates;
}

// Whether the first two are the longitude and the latitude of a curvilinear grid.
bool IsCurvilinear(const std::vector<Coordinate>& coordinates, Sampling sampling) {
  const bool share_axes = coordinates.size() >= 2 && coordinates[0].places == coordinates[1].places;
  const bool is_curvilinear = share_axes && coordinates[0].places.size() == 2;
  for (size_t i = is_curvilinear ? 2 : 0; i < coordinates.size(); ++i) {
    if (coordinates[i].places.size() > 1 || (i == 0 && share_axes))
      throw Error("'{}' is not a coordinate of a grid", coordinates[i].field.name);
  }
  if (is_curvilinear && sampling == Sampling::kLinear)
    throw Error("'{}' has two axes, so only method => 'nearest' is possible", coordinates[0].field.name);
  return is_curvilinear;
}

}  // namespace

std::optional<size_t> ColumnFor(std::span<const PointColumn> points, std::string_view name, std::optional<Role> role) {
  auto found = std::ranges::find(points, name, &PointColumn::name);
  if (found == points.end())
    found =
        std::ranges::find(points, AsciiLower(name), [](const PointColumn& column) { return AsciiLower(column.name); });
  if (found == points.end() && role)
    found = std::ranges::find(points, role, [](const PointColumn& column) { return RoleOfName(column.name); });
  return found != points.end() ? std::optional<size_t>(found - points.begin()) : std::nullopt;
}

bool GridLayout::Locate(size_t point, std::span<Neighbours> by_axis) const {
  for (const Axis& axis : axes_) {
    by_axis[axis.place] = axis.locator.Locate(axis.points[point]);
    if (by_axis[axis.place].count == 0) return false;
  }
  if (!surface_) return true;
  const auto cell = surface_->Locate(lons_[point], lats_[point]);
  for (size_t i = 0; cell && i < cell->size(); ++i) by_axis[surface_places_.at(i)] = {1, {cell->at(i)}};
  return cell.has_value();
}

const GridLayout& GridLayouts::Of(const Table& table, const FileSchema& schema, const Field& variable,
                                  std::optional<size_t> time_place, ReadContext& reading) {
  std::vector<Coordinate> coordinates = CoordinatesOf(table, schema, variable, time_place, points_);
  const bool is_curvilinear = IsCurvilinear(coordinates, sampling_);
  std::string signature;
  for (Coordinate& coordinate : coordinates) {
    coordinate.values = ReadNumbers(coordinate.field, reading);
    for (size_t i = 0; i < coordinate.places.size(); ++i)
      Put(std::array{coordinate.column, coordinate.places[i], coordinate.field.array->shape()[i]}, signature);
    signature.append(reinterpret_cast<const char*>(coordinate.values.data()),
                     coordinate.values.size() * sizeof(double));
  }
  std::unique_lock lock(mutex_);
  if (!by_signature_.contains(signature)) {
    bytes_ += is_curvilinear ? coordinates[0].values.size() * SurfaceLocator::kBytesPerCell : 2 * signature.size();
    reservation_.GrowTo(bytes_);
  }
  GridLayout& layout = by_signature_[std::move(signature)];
  lock.unlock();

  const std::scoped_lock building(layout.mutex_);
  if (layout.is_built_) return layout;
  layout.axes_.clear();
  for (Coordinate& coordinate : std::span(coordinates).subspan(is_curvilinear ? 2 : 0)) {
    const auto locator = [&] {
      return AxisLocator(std::move(coordinate.values), coordinate.role == Role::kLongitude, sampling_);
    };
    layout.axes_.push_back({coordinate.places[0], points_[coordinate.column].values(),
                            WithErrorContext([&] { return std::format("'{}'", coordinate.field.name); }, locator)});
  }
  if (is_curvilinear) {
    layout.surface_.emplace(std::move(coordinates[0].values), std::move(coordinates[1].values),
                            coordinates[0].field.array->shape()[1]);
    std::ranges::copy(coordinates[0].places, layout.surface_places_.begin());
    layout.lons_ = points_[coordinates[0].column].values();
    layout.lats_ = points_[coordinates[1].column].values();
  }
  layout.is_built_ = true;
  return layout;
}

}  // namespace beacon
