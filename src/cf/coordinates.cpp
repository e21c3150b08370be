#include "cf/coordinates.h"

#include <algorithm>
#include <cmath>

#include "array/read_selection.h"
#include "cf/decode.h"
#include "common/text.h"

namespace beacon {
namespace {

// The spellings of CF section 4.1.
bool IsDegreesTowards(std::string_view units, std::string_view direction) {
  if (!units.starts_with("degree")) return false;
  const std::string rest = AsciiLower(units.substr(std::min(units.find_first_not_of("s_ ", 6), units.size())));
  return rest == direction || rest == direction.substr(0, 1);
}

// 0 if the variable does not have the role.
int FitOf(const Table& table, size_t index, Role role) {
  constexpr std::array<std::string_view, 3> kStandardNames{"longitude", "latitude", "time"};
  const Variable& variable = table.dataset().variables[index];
  if (!IsNumeric(variable.type)) return 0;
  const std::string_view standard_name = TextAttribute(variable, "standard_name");
  const bool is_standard = standard_name == kStandardNames.at(static_cast<size_t>(role));
  const bool is_named = RoleOfName(BaseName(variable.name)) == role;
  const bool is_coordinate = variable.dimensions.size() == 1 && variable.dimensions[0] == variable.name;
  const std::string_view units = TextAttribute(variable, "units");
  if (role == Role::kTime) {
    if (variable.dimensions.size() > 1 || !(is_standard || is_named || is_coordinate)) return 0;
    if (!table.VariableField(index).encoding.time) return 0;
  } else if (!is_standard && !IsDegreesTowards(units, role == Role::kLongitude ? "east" : "north")) {
    return is_named && standard_name.empty() && (units.empty() || AsciiLower(units).starts_with("deg")) ? 1 : 0;
  }
  return 2 + (is_standard ? 2 : 0) + (is_named ? 1 : 0) + (is_coordinate ? 4 : 0);
}

}  // namespace

std::optional<Role> RoleOfName(std::string_view name) {
  if (name.size() > std::string_view("longitude").size()) return std::nullopt;
  const std::string lower = AsciiLower(name);
  if (lower == "lon" || lower == "longitude" || lower == "nav_lon") return Role::kLongitude;
  if (lower == "lat" || lower == "latitude" || lower == "nav_lat") return Role::kLatitude;
  return lower == "time" ? std::optional(Role::kTime) : std::nullopt;
}

std::optional<size_t> FindRole(const Table& table, Role role) {
  std::optional<size_t> found;
  int best = 0;
  for (size_t i = 0; table.grid() && i < table.dataset().variables.size(); ++i) {
    const Placement& placement = table.axes().placements[i];
    if (placement.bounds_of || !IsOnGrid(placement, *table.grid())) continue;
    const int fit = FitOf(table, i, role);
    if (fit > best) found = i;
    best = std::max(best, fit);
  }
  return found;
}

std::optional<size_t> BoundsOf(const Table& table, size_t variable) {
  // Those of a climatology span all its years.
  if (TextAttribute(table.dataset().variables[variable], "bounds").empty()) return std::nullopt;
  const std::vector<Placement>& placements = table.axes().placements;
  const auto found = std::ranges::find(placements, std::optional(variable), &Placement::bounds_of);
  return found != placements.end() ? std::optional<size_t>(found - placements.begin()) : std::nullopt;
}

void DecodeDoubles(const Encoding& encoding, const uint8_t* stored, size_t count, double* out) {
  constexpr size_t kBatch = 1024;
  std::array<uint64_t, kBatch / 64> validity{};
  alignas(64) std::array<uint8_t, kBatch * sizeof(double)> values;
  const ElementType type = encoding.time ? ElementType::kInt64 : static_cast<ElementType>(encoding.type);
  const double ticks_per_unit = encoding.type == ValueType::kTimestampNs ? 1000 : 1;
  for (size_t first = 0; first < count; first += kBatch) {
    const size_t size = std::min(kBatch, count - first);
    const uint8_t* elements = stored + (first * encoding.element_size);
    const bool has_missing = FindMissing(encoding, elements, size, validity.data());
    DecodeNumbers(encoding, elements, size, has_missing ? validity.data() : nullptr, values.data());
    VisitNumber(type, [&]<typename T>(T) {
      for (size_t i = 0; i < size; ++i) {
        const bool is_present = !has_missing || ((validity[i / 64] >> (i % 64)) & 1) != 0;
        out[first + i] =
            is_present ? static_cast<double>(reinterpret_cast<T*>(values.data())[i]) / ticks_per_unit : NAN;
      }
    });
  }
}

std::vector<double> ReadNumbers(const Field& field, const Selection& selection, ReadContext& context) {
  const auto read = [&] {
    if (!field.encoding.problem.empty()) throw Error("{}", field.encoding.problem);
    if (!field.array || field.encoding.type == ValueType::kText) throw Error("it is not a number or a time");
    std::vector<double> values(CellCount(ShapeOf(selection)));
    if (values.empty()) return values;
    Block block;
    DecodeDoubles(field.encoding, ReadSelection(field.array, selection, Sharing::kShared, context, block),
                  values.size(), values.data());
    if (!field.ragged.rows_present) return values;
    const uint8_t* present = ReadSelection(field.ragged.rows_present, selection, Sharing::kShared, context, block);
    for (size_t i = 0; i < values.size(); ++i) values[i] = present[i] != 0 ? values[i] : NAN;
    return values;
  };
  return WithErrorContext([&] { return std::format("'{}'", field.name); }, read);
}

std::vector<double> ReadNumbers(const Field& field, ReadContext& context) {
  constexpr uint64_t kMostValues = 1 << 27;
  const Shape shape = field.array ? field.array->shape() : Shape();
  if (CellCount(shape) > kMostValues) throw Error("the coordinate '{}' has over {} values", field.name, kMostValues);
  return ReadNumbers(field, SelectAll(shape), context);
}

std::vector<double> ReadElapsedSeconds(Field field, ReadContext& context) {
  if (field.encoding.time) field.encoding.time = field.encoding.time->InOwnDays();
  std::vector<double> values = ReadNumbers(field, context);
  for (double& value : values) value /= 1e6;
  return values;
}

void Unwrap(std::vector<double>& longitudes) {
  for (size_t i = 1; i < longitudes.size(); ++i) {
    const double step = longitudes[i] - longitudes[i - 1];
    if (std::abs(step) > 180) longitudes[i] -= 360 * std::round(step / 360);
  }
}

bool IsMonotonic(const std::vector<double>& values) {
  const auto is_ever_not = [&](auto order) {
    return std::ranges::adjacent_find(values, [&](double a, double b) { return !order(a, b); }) != values.end();
  };
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); }) &&
         (!is_ever_not(std::less()) || !is_ever_not(std::greater()));
}

}  // namespace beacon
