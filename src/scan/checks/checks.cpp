#include "scan/checks/checks.h"

#include <algorithm>
#include <cmath>

#include "cf/coordinates.h"
#include "scan/checks/facts.h"
#include "scan/index/value_range.h"
#include "scan/members.h"
#include "scan/read_ahead.h"

namespace beacon {
namespace {

using checks::Facts;
using checks::Problems;
using checks::TimeText;
using checks::Trait;

// Floats and doubles of one grid agree.
Trait GridTrait(const Field& field, ReadContext& reading) {
  const std::vector<double> values = ReadNumbers(field, reading);
  const std::vector<float> rounded(values.begin(), values.end());
  const size_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(rounded.data()), rounded.size() * sizeof(float)});
  return {"grid", field.name, std::to_string(hash),
          values.empty() ? "no values"
                         : std::format("{} values from {:g} to {:g}", values.size(), values.front(), values.back())};
}

void ReadTimes(const Table& table, size_t time, Facts& facts, ReadContext& reading) {
  const Variable& variable = table.dataset().variables[time];
  facts.calendar = ParseCalendar(TextAttribute(variable, "calendar")).value_or(Calendar::kStandard);
  constexpr std::array kCalendars{"standard", "standard", "julian", "noleap", "all_leap", "360_day"};
  const std::string name = kCalendars.at(static_cast<size_t>(facts.calendar));
  facts.traits.push_back({"calendar", variable.name, name, name});
  facts.calendar_name = name;
  facts.seconds = ReadElapsedSeconds(table.VariableField(time), reading);
  const auto disorder = std::ranges::adjacent_find(facts.seconds, [](double a, double b) { return !(a < b); });
  if (std::ranges::any_of(facts.seconds, [](double value) { return std::isnan(value); })) {
    facts.problems.push_back({facts.path, "time_order", variable.name, "some times are missing"});
  } else if (disorder != facts.seconds.end()) {
    facts.problems.push_back({facts.path, "time_order", variable.name,
                              std::format("{} is followed by {}", TimeText(facts.calendar, disorder[0]),
                                          TimeText(facts.calendar, disorder[1]))});
  }
  std::erase_if(facts.seconds, [](double value) { return std::isnan(value); });
  std::ranges::sort(facts.seconds);
}

bool IsCoordinate(const Table& table, const ColumnInfo& column) {
  const std::vector<size_t>& axes = table.axes().placements[column.owner].axes;
  return axes.size() == 1 && table.axes().axes[axes[0]].name == column.name;
}

using Roles = std::array<std::optional<size_t>, 3>;  // In the order of Role.

void InspectVariable(const Table& table, const ColumnInfo& column, const Roles& roles, Facts& facts,
                     ReadContext& reading) {
  const std::vector<size_t>& axes = table.axes().placements[column.owner].axes;
  const bool is_coordinate = IsCoordinate(table, column);
  const auto& [longitude, latitude, time] = roles;
  if (column.owner == time) {
    if (is_coordinate || axes.empty()) ReadTimes(table, *time, facts, reading);
  } else if ((is_coordinate || column.owner == longitude || column.owner == latitude) &&
             column.type.value != ValueType::kText) {
    const Trait trait = GridTrait(table.FieldOf(column), reading);
    facts.places += trait.key;
    if (is_coordinate || axes.size() > 1) facts.traits.push_back(trait);
  } else if (time && !axes.empty() && IsOnGrid(table.axes().placements[*time], axes)) {
    facts.timed.push_back(column.name);
  }
}

void Inspect(const Table& table, bool reads_data, Facts& facts, Runtime& runtime) {
  ReadContext reading;
  const Roles roles{FindRole(table, Role::kLongitude), FindRole(table, Role::kLatitude), FindRole(table, Role::kTime)};
  for (const ColumnInfo& column : facts.schema->columns()) {
    if (column.kind == ColumnKind::kOmitted)
      facts.problems.push_back({facts.path, "unreadable", column.name, "it " + column.problem});
    if (column.kind != ColumnKind::kVariable) continue;
    const Variable& variable = table.dataset().variables[column.owner];
    const Placement& placement = table.axes().placements[column.owner];
    if (column.name != variable.name || placement.bounds_of || variable.is_derived) continue;
    if (!IsOnGrid(placement, table.grid().value())) {
      if (!IsCoordinate(table, column)) facts.off_grid.push_back(column.name);
      continue;
    }
    try {
      if (!column.problem.empty()) throw Error("it {}", column.problem);
      if (reads_data) ReadRanges(table.FieldOf(column), reading, [&] { runtime.CheckCancelled(); });
      InspectVariable(table, column, roles, facts, reading);
    } catch (const Error& error) {
      facts.problems.push_back({facts.path, "unreadable", column.name, error.what()});
    }
  }
}

ArchiveProblem Unreadable(const std::string& path, const Error& error) {
  const std::string_view message = error.what();
  return {path, "unreadable", "",
          std::string(message.starts_with(path + ": ") ? message.substr(path.size() + 2) : message)};
}

}  // namespace

std::vector<ArchiveProblem> CheckFiles(const Source& source, bool reads_data, Runtime& runtime) {
  Problems problems;
  std::vector<std::pair<FileInfo, Member>> datasets;
  for (const FileInfo& file : source.ListFiles(runtime).files) {
    Listing listing{{file}};
    try {
      if (source.FormatOf(file).open_container != nullptr) OpenContainers(source, runtime, listing);
      for (size_t i = 0; i < listing.files.size(); ++i)
        datasets.emplace_back(listing.files[i], listing.MemberOf(i) != nullptr ? *listing.MemberOf(i) : Member());
    } catch (const Error& error) {
      problems.push_back(Unreadable(file.path, error));
    }
  }
  SchemaPool schemas;
  std::vector<Facts> all(datasets.size());
  ParallelOnFiles(IsRemote(source), runtime)(all.size(), [&](size_t i) {
    const auto& [file, member] = datasets[i];
    all[i].path = file.path;
    try {
      const FileScan open(i, file.path, source.Open(file, member.container ? &member : nullptr));
      all[i].schema = schemas.Intern(*open.table);
      Inspect(*open.table, reads_data, all[i], runtime);
    } catch (const Error& error) {
      all[i].problems.push_back(Unreadable(file.path, error));
    }
  });
  std::vector<const Facts*> readable;
  for (const Facts& facts : all) {
    std::ranges::copy(facts.problems, std::back_inserter(problems));
    if (facts.schema != nullptr) readable.push_back(&facts);
  }
  CheckTraits(readable, problems);
  CheckTimes(readable, problems);
  std::ranges::sort(problems);
  return problems;
}

}  // namespace beacon
