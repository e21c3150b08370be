#include "scan/checks.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

#include "cf/coordinates.h"
#include "cf/units.h"
#include "common/text.h"
#include "scan/file_schema.h"
#include "scan/index/value_range.h"
#include "scan/members.h"
#include "scan/read_ahead.h"

namespace beacon {
namespace {

using Problems = std::vector<ArchiveProblem>;

// One way in which files may differ. Those with equal keys agree.
struct Trait {
  std::string kind;
  std::string variable;
  std::string key;
  std::string text;
};

struct Facts {
  std::string path;
  Problems problems;
  const FileSchema* schema = nullptr;
  std::vector<Trait> traits;          // Beyond those in the schema.
  std::vector<std::string> off_grid;  // Data variables.
  std::string places;                 // Equal for files with equal coordinates.
  std::string calendar_name;
  std::vector<std::string> timed;  // The data variables that change with time.
  Calendar calendar = Calendar::kStandard;
  std::vector<double> seconds;
};

std::string TypeName(ColumnType type) {
  constexpr std::array kNames{"TINYINT", "UTINYINT",  "SMALLINT",     "USMALLINT",      "INTEGER", "UINTEGER",
                              "BIGINT",  "UBIGINT",   "FLOAT",        "DOUBLE",         "BOOLEAN", "VARCHAR",
                              "HUGEINT", "TIMESTAMP", "TIMESTAMP_NS", "MODEL_TIMESTAMP"};
  return kNames.at(static_cast<size_t>(type.value));
}

std::string TimeText(Calendar calendar, double seconds) {
  if (!(seconds > -6e10 && seconds < 2.4e11)) return std::format("{:g} s from 1970", seconds);
  const int64_t day = FloorDivide(std::llround(seconds), 86'400);
  const std::chrono::year_month_day real{std::chrono::sys_days(std::chrono::days(day))};
  DateLabel label{static_cast<int>(real.year()), static_cast<int>(static_cast<unsigned>(real.month())),
                  static_cast<int>(static_cast<unsigned>(real.day()))};
  if (calendar >= Calendar::kNoLeap) label = DateOfModelDay(calendar, day);
  label.microsecond = (std::llround(seconds) - (day * 86'400)) * 1'000'000;
  return FormatModelTime(label);
}

std::string DurationText(double seconds) {
  if (seconds >= 86'400) return std::format("{:g} d", seconds / 86'400);
  return seconds >= 3600 ? std::format("{:g} h", seconds / 3600) : std::format("{:g} s", seconds);
}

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

// Each file that differs from the commonest.
void Compare(const std::vector<std::pair<const Facts*, const Trait*>>& files, Problems& problems) {
  std::map<std::string_view, size_t> counts;
  for (const auto& [facts, trait] : files) ++counts[trait->key];
  const auto [model, usual] = std::ranges::max(files, {}, [&](const auto& file) { return counts[file.second->key]; });
  // Profiles and tiles each have coordinates of their own.
  if (usual->kind == "grid" && counts.size() > 2 && 2 * counts.size() > files.size() + 2) return;
  for (const auto& [facts, trait] : files) {
    if (trait->key == usual->key) continue;
    const bool has_both = !trait->key.empty() && !usual->key.empty();
    if (trait->kind == "units" && has_both && CompareUnits(trait->key, usual->key) == UnitRelation::kSame) continue;
    problems.push_back({facts->path, trait->kind, trait->variable,
                        std::format("{}, but {} in {}", trait->text,
                                    trait->text == usual->text ? "others between" : usual->text, model->path)});
  }
}

std::vector<Trait> TraitsOf(const FileSchema& schema) {
  std::vector<Trait> traits;
  for (const ColumnInfo& column : schema.columns()) {
    if (column.kind != ColumnKind::kVariable || column.is_hidden) continue;
    traits.push_back({"type", column.name, TypeName(column.type), TypeName(column.type)});
    if (column.type.value <= ValueType::kFloat64)
      traits.push_back(
          {"units", column.name, column.units, column.units.empty() ? "no units" : Quoted(column.units, '\'')});
  }
  return traits;
}

void CheckTraits(const std::vector<const Facts*>& files, Problems& problems) {
  std::map<const FileSchema*, std::vector<Trait>> of_schemas;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::pair<const Facts*, const Trait*>>>
      by_subject;
  std::map<std::string_view, std::pair<const Facts*, size_t>> off_grid;
  for (const Facts* facts : files) {
    if (!of_schemas.contains(facts->schema)) of_schemas[facts->schema] = TraitsOf(*facts->schema);
    for (const std::vector<Trait>* traits : {&std::as_const(of_schemas[facts->schema]), &facts->traits}) {
      for (const Trait& trait : *traits) by_subject[{trait.kind, trait.variable}].emplace_back(facts, &trait);
    }
    for (const std::string& name : facts->off_grid) ++off_grid.try_emplace(name, facts, 0).first->second.second;
  }
  for (const auto& [subject, having] : by_subject) {
    Compare(having, problems);
    if (subject.first != "type" || 2 * having.size() <= files.size() || having.size() == files.size()) continue;
    for (const Facts* facts : files) {
      if (facts->schema->Find(subject.second) == nullptr)
        problems.push_back({facts->path, "missing", std::string(subject.second),
                            std::format("{} of {} files have it", having.size(), files.size())});
    }
  }
  for (const auto& [name, where] : off_grid) {
    problems.push_back({where.first->path, "off_grid", std::string(name),
                        std::format("in {} of {} files, it {}", where.second, files.size(),
                                    where.first->schema->Find(name)->problem)});
  }
}

void CheckGaps(const std::vector<const Facts*>& series, const std::string& variable, Problems& problems) {
  std::vector<std::pair<double, const Facts*>> times;
  for (const Facts* facts : series) {
    for (const double time : facts->seconds) times.emplace_back(time, facts);
  }
  std::ranges::sort(times);
  std::vector<double> steps;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i].first > times[i - 1].first) steps.push_back(times[i].first - times[i - 1].first);
  }
  if (steps.empty()) return;
  std::ranges::sort(steps);
  const double usual = steps[(steps.size() - 1) / 2];
  const auto is_regular = [&](double step) { return std::abs(step - usual) < 0.15 * usual; };
  if (2 * std::ranges::count_if(steps, is_regular) < std::ssize(steps)) return;
  for (size_t i = 1; i < times.size(); ++i) {
    const auto [time, facts] = times[i];
    if (time - times[i - 1].first <= 1.5 * usual) continue;
    problems.push_back(
        {facts->path, "time_gap", variable,
         std::format("nothing between {} and {}; the usual step is {}", TimeText(facts->calendar, times[i - 1].first),
                     TimeText(facts->calendar, time), DurationText(usual))});
  }
}

void CheckOverlaps(std::vector<const Facts*> series, const std::string& variable, Problems& problems) {
  std::ranges::stable_sort(series, {},
                           [](const Facts* facts) { return std::tie(facts->places, facts->seconds.front()); });
  const Facts* latest = nullptr;
  for (const Facts* facts : series) {
    if (latest != nullptr && latest->places != facts->places) latest = nullptr;
    if (latest != nullptr && facts->seconds.front() <= latest->seconds.back()) {
      problems.push_back(
          {facts->path, "time_overlap", variable,
           std::format("{} also has {} to {}", latest->path, TimeText(facts->calendar, facts->seconds.front()),
                       TimeText(facts->calendar, std::min(facts->seconds.back(), latest->seconds.back())))});
    }
    if (latest == nullptr || facts->seconds.back() > latest->seconds.back()) latest = facts;
  }
}

// Each variable has its own series, since archives often keep each in its own files.
void CheckTimes(const std::vector<const Facts*>& files, Problems& problems) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Facts*>> by_variable;
  for (const Facts* facts : files) {
    for (const std::string& name : facts->seconds.empty() ? std::span<const std::string>() : std::span(facts->timed))
      by_variable[{name, facts->calendar_name}].push_back(facts);
  }
  std::set<std::vector<const Facts*>> checked;
  Problems found;
  for (const auto& [subject, series] : by_variable) {
    if (!checked.insert(series).second) continue;
    CheckGaps(series, std::string(subject.first), found);
    CheckOverlaps(series, std::string(subject.first), found);
  }
  std::set<std::tuple<std::string_view, std::string_view>> said;
  for (const ArchiveProblem& problem : found) {
    if (said.emplace(problem.file, problem.detail).second) problems.push_back(problem);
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
