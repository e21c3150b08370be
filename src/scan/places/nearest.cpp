#include "scan/places/nearest.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "cf/coordinates.h"
#include "common/text.h"
#include "geo/sphere.h"
#include "scan/collection.h"
#include "scan/read_ahead.h"

namespace beacon {
namespace {

struct Key {
  Field field;
  double target;
  std::optional<Role> role;
};

// The answer to one key, or to the longitude and the latitude together.
struct Match {
  std::vector<std::pair<size_t, IndexSet>> indexes;  // By axis.
  bool covers = false;
  // Then a tie-breaker, which favours the larger coordinate.
  std::pair<double, double> distance{HUGE_VAL, 0};
  double value = NAN;
  bool is_in_metres = false;
};

const ColumnInfo& ColumnNamed(const std::string& name, const FileSchema& schema, const Table& table) {
  const auto is_alike = [&](const ColumnInfo& column) { return AsciiLower(column.name) == AsciiLower(name); };
  const ColumnInfo* column = schema.Find(name);
  if (column == nullptr && std::ranges::count_if(schema.columns(), is_alike) == 1)
    column = &*std::ranges::find_if(schema.columns(), is_alike);
  if (const std::optional<Role> role = RoleOfName(name); column == nullptr && role) {
    if (const std::optional<size_t> variable = FindRole(table, *role)) column = &schema.columns().at(*variable);
  }
  if (column == nullptr) throw Error("there is no coordinate '{}'", name);
  if (!column->problem.empty()) throw Error("'{}' {}", column->name, column->problem);
  return *column;
}

Key KeyOf(const std::string& name, const std::string& text, const FileSchema& schema, const Table& table) {
  const ColumnInfo& column = ColumnNamed(name, schema, table);
  Key key{table.FieldOf(column), NAN, RoleOfName(column.name)};
  for (const Role role : {Role::kLongitude, Role::kLatitude}) {
    if (!key.role && column.kind == ColumnKind::kVariable && FindRole(table, role) == column.owner) key.role = role;
  }
  const char* end = text.data() + text.size();
  if (key.field.encoding.time) {
    key.target = key.field.encoding.time->MicrosecondsAt(text);
  } else if (std::from_chars(text.data(), end, key.target).ptr != end || !std::isfinite(key.target)) {
    throw Error("'{}' needs a number, not '{}'", name, text);
  }
  if (key.role == Role::kLatitude && std::abs(key.target) > 90) throw Error("{} is not a latitude", text);
  return key;
}

template <typename Test>
IndexSet IndexesWhere(size_t count, Test test) {
  IndexSet indexes;
  for (uint64_t i = 0; i < count; ++i) {
    if (test(i)) indexes.Append({i, i + 1});
  }
  return indexes;
}

Match AlongAxis(const Key& key, ReadContext& reading) {
  if (key.field.axes.size() > 1)
    throw Error("'{}' lies on several axes, as only a longitude and a latitude together may", key.field.name);
  std::vector<double> values = ReadNumbers(key.field, reading);
  Match match;
  size_t best = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double offset = key.role == Role::kLongitude ? -geo::Lon180(key.target - values[i]) : values[i] - key.target;
    if (std::isnan(offset) || std::pair(std::abs(offset), -offset) >= match.distance) continue;
    match.distance = {std::abs(offset), -offset};
    match.value = values[i];
    best = i;
  }
  if (key.field.axes.empty()) return match;
  match.indexes.emplace_back(key.field.axes[0],
                             IndexesWhere(values.size(), [&](size_t i) { return values[i] == match.value; }));
  if (key.role == Role::kLongitude) Unwrap(values);
  if (values.size() < 2 || !IsMonotonic(values)) return match;
  const double step = std::max(std::abs(values[best] - values[best > 0 ? best - 1 : 1]),
                               std::abs(values[best] - values[std::min(best + 1, values.size() - 1)]));
  match.covers = match.distance < std::pair(step / 2, 0.0);
  return match;
}

// The cell of these that is nearest, if it is nearer than `metres`, which then becomes its distance.
std::optional<size_t> Improve(const Key& lon, const Key& lat, const std::vector<double>& lons,
                              const std::vector<double>& lats, double& metres) {
  std::optional<size_t> best;
  // After a coarse look, the latitude alone rules out most cells.
  for (const size_t step : {97, 1}) {
    for (size_t i = 0; i < lons.size(); i += step) {
      if (!(std::abs(lats[i] - lat.target) * geo::kRadians * geo::kEarthRadius <= metres) || std::abs(lats[i]) > 90)
        continue;
      const double distance = geo::GreatCircleDistance(lon.target, lat.target, lons[i], lats[i]);
      if (!(distance < metres)) continue;
      metres = distance;
      best = i;
    }
  }
  return best;
}

// Stations, or the cells of a curvilinear grid.
Match AmongPlaces(const Key& lon, const Key& lat, ReadContext& reading) {
  constexpr uint64_t kSlabCells = 1 << 20;
  const std::vector<size_t>& axes = lon.field.axes;
  Match match;
  if (axes.size() < 2) {
    const std::vector<double> lons = ReadNumbers(lon.field, reading);
    const std::vector<double> lats = ReadNumbers(lat.field, reading);
    const std::optional<size_t> best = Improve(lon, lat, lons, lats, match.distance.first);
    const auto is_there = [&](size_t i) { return lons[i] == lons[*best] && lats[i] == lats[*best]; };
    if (best && !axes.empty()) match.indexes.emplace_back(axes[0], IndexesWhere(lons.size(), is_there));
    return match;
  }
  const Shape& shape = lon.field.array->shape();
  const Shape strides = StridesOf(shape);
  const uint64_t step = std::max(
      {kSlabCells / strides[0], uint64_t{1}, lon.field.array->is_chunked() ? lon.field.array->chunk_shape()[0] : 1});
  uint64_t cell = 0;
  Selection slab = SelectAll(shape);
  for (uint64_t first = 0; first < shape[0]; first += step) {
    slab[0] = IndexSet({first, std::min(first + step, shape[0])});
    if (const auto best = Improve(lon, lat, ReadNumbers(lon.field, slab, reading),
                                  ReadNumbers(lat.field, slab, reading), match.distance.first))
      cell = (first * strides[0]) + *best;
  }
  match.covers = true;
  for (size_t i = 0; i < axes.size(); ++i) {
    const uint64_t index = cell / strides[i] % shape[i];
    match.indexes.emplace_back(axes[i], IndexSet({index, index + 1}));
    if (i + 2 >= axes.size()) match.covers &= index > 0 && index + 1 < shape[i];
  }
  return match;
}

Match OnSurface(const Key& lon, const Key& lat, ReadContext& reading) {
  if (lon.field.array && lat.field.array && lon.field.axes == lat.field.axes) return AmongPlaces(lon, lat, reading);
  Match match = AlongAxis(lon, reading);
  const Match north = AlongAxis(lat, reading);
  std::ranges::copy(north.indexes, std::back_inserter(match.indexes));
  match.covers &= north.covers;
  const double metres = geo::GreatCircleDistance(lon.target, lat.target, match.value, north.value);
  match.distance = {std::isnan(metres) ? HUGE_VAL : metres, match.distance.second + north.distance.second};
  return match;
}

// The place on the surface comes first.
std::vector<Match> MatchesOf(const Collection& collection, size_t file, const Table& table, ReadContext& reading) {
  const auto find = [&] {
    std::vector<Key> keys;
    for (const auto& [name, text] : collection.source().nearest)
      keys.push_back(KeyOf(name, text, *collection.files()[file].schema, table));
    std::vector<Match> matches;
    const auto lon = std::ranges::find(keys, std::optional(Role::kLongitude), &Key::role);
    const auto lat = std::ranges::find(keys, std::optional(Role::kLatitude), &Key::role);
    const bool has_both = lon != keys.end() && lat != keys.end();
    if (has_both) matches.emplace_back(OnSurface(*lon, *lat, reading)).is_in_metres = true;
    for (auto key = keys.begin(); key != keys.end(); ++key) {
      if (!has_both || (key != lon && key != lat)) matches.push_back(AlongAxis(*key, reading));
    }
    std::set<size_t> axes;
    for (const Match& match : matches) {
      for (const auto& [axis, indexes] : match.indexes) {
        if (!axes.insert(axis).second)
          throw Error("two of its coordinates lie along '{}'", table.axes().Names(table.grid().value())[axis]);
      }
    }
    return matches;
  };
  return WithErrorContext([&] { return collection.InfoOf(file).path + ": nearest"; }, find);
}

}  // namespace

bool NearestCells::Narrow(FileScan& file, ReadContext& reading, Runtime& runtime) {
  const std::vector<Match> matches = MatchesOf(collection_, file.number, *file.table, reading);
  if (!std::ranges::all_of(matches, &Match::covers)) {
    const std::scoped_lock lock(mutex_);
    if (is_chosen_.empty()) CompareFiles(runtime);
    if (!is_chosen_[file.number]) return false;
  }
  for (const Match& match : matches) {
    for (const auto& [axis, indexes] : match.indexes) file.selection[axis] = indexes;
  }
  return true;
}

void NearestCells::CompareFiles(Runtime& runtime) {
  const std::vector<CollectionFile>& files = collection_.files();
  std::vector<std::vector<Match>> matches(files.size());
  ParallelOnFiles(IsRemote(collection_.source()), runtime)(files.size(), [&](size_t file) {
    try {
      collection_.CheckReadable(file);
      if (files[file].rows == 0) return;
      ReadContext reading;
      const FileScan open(file, "", collection_.TableOf(file));
      matches[file] = MatchesOf(collection_, file, *open.table, reading);
    } catch (const Error&) {
      if (!collection_.source().skips_unreadable) throw;
    }
  });
  // Each key chooses among the files that those before it have left.
  std::vector<size_t> left;
  for (size_t file = 0; file < files.size(); ++file) {
    if (!matches[file].empty()) left.push_back(file);
  }
  for (size_t key = 0; !left.empty() && key < matches[left[0]].size(); ++key) {
    std::erase_if(left, [&](size_t file) {
      return key >= matches[file].size() || std::isinf(matches[file][key].distance.first);
    });
    if (left.empty()) break;
    const auto rank = [&](size_t file) {
      const Match& match = matches[file][key];
      return match.covers ? std::pair(-1.0, 0.0) : match.distance;
    };
    const size_t best = std::ranges::min(left, {}, rank);
    std::erase_if(left, [&](size_t file) { return rank(file) != rank(best); });
    if (const Match& match = matches[best][key]; match.is_in_metres && !match.covers)
      runtime.Notify(std::format("{}: the nearest position is {:.1f} km away", collection_.InfoOf(best).path,
                                 match.distance.first / 1000));
  }
  is_chosen_.resize(files.size());
  for (const size_t file : left) is_chosen_[file] = true;
}

}  // namespace beacon
