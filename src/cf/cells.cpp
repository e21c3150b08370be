#include "cf/cells.h"

#include <algorithm>
#include <cfloat>

#include "array/memory_array.h"
#include "cf/coordinates.h"
#include "geo/sphere.h"

namespace beacon {
namespace {

using geo::Direction;
using Values = std::vector<double>;

// Doubles that are worked out box by box.
class ComputedArray final : public Array {
 public:
  using Fill = std::function<void(const Box& box, ReadContext& context, double* out)>;

  ComputedArray(Shape shape, Fill fill) : Array(std::move(shape), sizeof(double)), fill_(std::move(fill)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    out.shape = box.extent;
    out.elements.Reset(CellCount(box.extent) * sizeof(double));
    fill_(box, context, out.elements.as<double>());
  }

 private:
  Fill fill_;
};

Field FieldOfSizes(std::vector<size_t> axes, std::shared_ptr<const Array> array) {
  Field field{.type = {ValueType::kFloat64}, .array = std::move(array), .axes = std::move(axes)};
  field.encoding = Encoding::Plain(ElementType::kFloat64);
  field.encoding.nan_is_missing = true;
  return field;
}

Field FieldOfSizes(const Field& coordinate, const Values& sizes) {
  const Bytes bytes(reinterpret_cast<const uint8_t*>(sizes.data()), sizes.size() * sizeof(double));
  return FieldOfSizes(coordinate.axes, std::make_shared<MemoryArray>(coordinate.array->shape(), sizeof(double), bytes));
}

// Its last axis has the corners of a cell.
std::optional<Field> BoundsField(const Table& table, size_t variable) {
  const std::optional<size_t> bounds = BoundsOf(table, variable);
  if (!bounds) return std::nullopt;
  Field field = table.VariableField(*bounds);
  const std::vector<size_t>& own = table.axes().placements[variable].axes;
  const std::vector<size_t>& axes = table.axes().placements[*bounds].axes;
  // Joining files can leave the bounds with a time axis. The spacing does instead.
  if (axes.size() != own.size() + 1 || !std::equal(own.begin(), own.end(), axes.begin())) return std::nullopt;
  return field;
}

// Two for each cell: half way to its neighbours, and as far again at the ends.
Values EdgesBetween(const Values& centres, const std::string& name) {
  if (centres.size() == 1) throw Error("'{}' has no bounds, and only one value", name);
  if (!IsMonotonic(centres)) throw Error("'{}' has no bounds, and its values are not in order", name);
  Values edges(2 * centres.size());
  for (size_t i = 1; i < centres.size(); ++i) edges[(2 * i) - 1] = edges[2 * i] = (centres[i - 1] + centres[i]) / 2;
  if (edges.empty()) return edges;
  edges.front() = (2 * centres.front()) - edges[1];
  edges.back() = (2 * centres.back()) - edges[edges.size() - 2];
  return edges;
}

template <typename Read>
Values EdgesOf(const Table& table, size_t variable, Read read) {
  const std::optional<Field> bounds = BoundsField(table, variable);
  const Field field = table.VariableField(variable);
  Values edges = bounds && bounds->array->shape().back() == 2 ? read(*bounds, false) : Values();
  // Some writers declare bounds and never fill them in.
  bool have_widths = !edges.empty();
  for (size_t i = 0; i < edges.size(); i += 2) have_widths &= std::abs(edges[i + 1] - edges[i]) > 1e-12;
  return have_widths ? edges : EdgesBetween(read(field, true), field.name);
}

// In radians.
Values WidthsOf(const Table& table, size_t longitude, ReadContext& reading) {
  const Values centres = ReadNumbers(table.VariableField(longitude), reading);
  const Values edges = EdgesOf(table, longitude, [&](const Field& field, bool are_centres) {
    Values values = are_centres ? centres : ReadNumbers(field, reading);
    if (are_centres) Unwrap(values);
    return values;
  });
  Values widths(centres.size());
  for (size_t i = 0; i < widths.size(); ++i) {
    const auto [west, east] = std::minmax(edges[2 * i], edges[(2 * i) + 1]);
    const bool is_over_seam = east - west > 180 && east - west < 360 && !(centres[i] > west && centres[i] < east);
    widths[i] = (is_over_seam ? 360 - (east - west) : east - west) * geo::kRadians;
  }
  return widths;
}

Field AreasOfRectangles(const Table& table, size_t longitude, size_t latitude) {
  ReadContext reading;
  const Field lon = table.VariableField(longitude);
  const Field lat = table.VariableField(latitude);
  const Values edges = EdgesOf(table, latitude, [&](const Field& field, bool) { return ReadNumbers(field, reading); });
  const auto sine = [](double degrees) { return std::sin(std::clamp(degrees, -90.0, 90.0) * geo::kRadians); };
  Values bands(edges.size() / 2);
  for (size_t i = 0; i < bands.size(); ++i)
    bands[i] = std::abs(sine(edges[2 * i]) - sine(edges[(2 * i) + 1])) * geo::kEarthRadius * geo::kEarthRadius;

  // Widths that differ only by the rounding of floats are one width. Then the area follows the latitude alone.
  const Values widths = WidthsOf(table, longitude, reading);
  double mean = 0;
  for (const double width : widths) mean += width / static_cast<double>(widths.size());
  const double rounding = 720 * geo::kRadians * (lon.type.value == ValueType::kFloat32 ? FLT_EPSILON : 1e-14);
  if (std::ranges::all_of(widths,
                          [&](double width) { return std::abs(width - mean) <= std::min(rounding, mean / 50); })) {
    for (double& band : bands) band *= mean;
    return FieldOfSizes(lat, bands);
  }
  if (lat.axes.empty()) throw Error("'{}' has no axis", lat.name);
  const auto fill = [bands, widths](const Box& box, ReadContext& /*context*/, double* out) {
    for (const double band : std::span(bands).subspan(box.origin[0], box.extent[0])) {
      for (const double width : std::span(widths).subspan(box.origin[1], box.extent[1])) *out++ = band * width;
    }
  };
  return FieldOfSizes({lat.axes[0], lon.axes.at(0)},
                      std::make_shared<ComputedArray>(Shape{bands.size(), widths.size()}, fill));
}

std::vector<Direction> ReadDirections(const Field& lon, const Field& lat, const Box& box, ReadContext& context) {
  Selection selection;
  for (size_t i = 0; i < box.origin.size(); ++i)
    selection.emplace_back(IndexRange{box.origin[i], box.origin[i] + box.extent[i]});
  const Values lons = ReadNumbers(lon, selection, context);
  std::vector<Direction> directions(lons.size());
  std::ranges::transform(lons, ReadNumbers(lat, selection, context), directions.begin(), geo::DirectionOf);
  return directions;
}

ComputedArray::Fill AreasWithin(const Field& lon_bounds, const Field& lat_bounds) {
  constexpr uint64_t kMostCorners = 64;
  const uint64_t corners = lon_bounds.array->shape().back();
  if (lon_bounds.array->shape() != lat_bounds.array->shape() || corners < 3 || corners > kMostCorners)
    throw Error("'{}' and '{}' do not hold the corners of the cells", lon_bounds.name, lat_bounds.name);
  return [=](Box box, ReadContext& context, double* out) {
    box.origin.push_back(0);
    box.extent.push_back(corners);
    const std::vector<Direction> all = ReadDirections(lon_bounds, lat_bounds, box, context);
    for (size_t first = 0; first < all.size(); first += corners) {
      std::span cell = std::span(all).subspan(first, corners);
      while (cell.size() > 3 && std::isnan(cell.back()[0])) cell = cell.first(cell.size() - 1);
      *out++ = geo::PolygonArea(cell);
    }
  };
}

// A corner is the mean of the four centres around it. Beyond the grid, the centres go on as they came.
ComputedArray::Fill AreasAround(const Field& lon, const Field& lat) {
  return [=](const Box& box, ReadContext& context, double* out) {
    Box wide = box;
    for (const size_t axis : {0, 1}) {
      wide.origin[axis] -= box.origin[axis] > 0 ? 1 : 0;
      wide.extent[axis] =
          std::min(box.origin[axis] + box.extent[axis] + 1, lon.array->shape()[axis]) - wide.origin[axis];
    }
    const std::vector<Direction> centres = ReadDirections(lon, lat, wide, context);
    // The two centres on an axis, and their weights, for the corner before `index`.
    const auto around = [&](size_t axis, uint64_t index) {
      const uint64_t own = index - wide.origin[axis];
      const uint64_t second = std::clamp<uint64_t>(own, 1, wide.extent[axis] - 1);
      const double weight = static_cast<double>(own) + 0.5 - static_cast<double>(second);
      return std::array{std::pair(second - 1, 1 - weight), std::pair(second, weight)};
    };
    const uint64_t width = box.extent[1] + 1;
    std::vector<Direction> corners((box.extent[0] + 1) * width);
    for (size_t i = 0; i < corners.size(); ++i) {
      Direction& corner = corners[i];
      for (const auto& [row, row_weight] : around(0, box.origin[0] + (i / width))) {
        for (const auto& [column, weight] : around(1, box.origin[1] + (i % width))) {
          for (size_t k = 0; k < 3; ++k) corner[k] += row_weight * weight * centres[(row * wide.extent[1]) + column][k];
        }
      }
      const double length = std::sqrt(geo::SquaredChord(corner, {}));
      for (double& part : corner) part /= length;
    }
    for (size_t i = 0; i + width < corners.size(); ++i) {
      if (i % width + 1 < width)
        *out++ = geo::PolygonArea(std::array{corners[i], corners[i + 1], corners[i + width + 1], corners[i + width]});
    }
  };
}

}  // namespace

Field CellAreas(const Table& table, size_t longitude, size_t latitude) {
  const Field lon = table.VariableField(longitude);
  const Field lat = table.VariableField(latitude);
  if (lon.axes != lat.axes || lon.axes.empty()) {
    if (lon.axes.size() > 1 || lat.axes.size() > 1)
      throw Error("'{}' and '{}' lie on different axes", lon.name, lat.name);
    return AreasOfRectangles(table, longitude, latitude);
  }
  const Shape& shape = lon.array->shape();
  const std::optional<Field> lon_bounds = BoundsField(table, longitude);
  const std::optional<Field> lat_bounds = BoundsField(table, latitude);
  const bool has_bounds = lon_bounds && lat_bounds;
  if (!has_bounds && (shape.size() != 2 || std::ranges::min(shape) < 2))
    throw Error("'{}' and '{}' have no bounds, and do not form a grid", lon.name, lat.name);
  return FieldOfSizes(lon.axes, std::make_shared<ComputedArray>(
                                    shape, has_bounds ? AreasWithin(*lon_bounds, *lat_bounds) : AreasAround(lon, lat)));
}

Field CellDurations(const Table& table, size_t time) {
  ReadContext reading;
  const Values edges =
      EdgesOf(table, time, [&](const Field& field, bool) { return ReadElapsedSeconds(field, reading); });
  Values durations(edges.size() / 2);
  for (size_t i = 0; i < durations.size(); ++i) durations[i] = std::abs(edges[(2 * i) + 1] - edges[2 * i]);
  return FieldOfSizes(table.VariableField(time), durations);
}

}  // namespace beacon
