#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

#include "scan/checks/facts.h"

namespace beacon::checks {
namespace {

std::string DurationText(double seconds) {
  if (seconds >= 86'400) return std::format("{:g} d", seconds / 86'400);
  return seconds >= 3600 ? std::format("{:g} h", seconds / 3600) : std::format("{:g} s", seconds);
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

}  // namespace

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

}  // namespace beacon::checks
