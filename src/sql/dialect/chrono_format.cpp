#include "sql/dialect/chrono_format.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <ctime>
#include <format>

#include "duckdb/common/types/timestamp.hpp"

namespace beacon {
namespace {

// Calls `visit` with each specifier, such as "%-d" or "%.3f", and each single character between them.
template <typename Visit>
void ForEachItem(std::string_view format, Visit visit) {
  while (!format.empty()) {
    const size_t last = format[0] == '%' ? format.find_first_not_of("-_0.369:", 1) : 0;
    if (last == std::string_view::npos)
      throw duckdb::InvalidInputException("a time format ends in the middle of a specifier");
    visit(format.substr(0, last + 1));
    format.remove_prefix(last + 1);
  }
}

std::string FormatFraction(std::string_view specifier, int64_t microseconds) {
  const bool has_dot = specifier[1] == '.';
  size_t digits = 9;
  if (const size_t digit = specifier.find_first_of("369"); digit != std::string_view::npos) {
    digits = specifier[digit] - '0';
  } else if (has_dot) {
    if (microseconds == 0) return "";
    digits = microseconds % 1000 == 0 ? 3 : 6;
  }
  return (has_dot ? "." : "") + std::format("{:06}000", microseconds).substr(0, digits);
}

std::string FormatField(std::string_view specifier, const std::tm& fields) {
  constexpr std::string_view kKnown = "CymbBhdeaAwuUWGgVjDxvHkIlPpMSRTXrcntzZY%";
  if (specifier.size() > 3 || kKnown.find(specifier.back()) == std::string_view::npos) {
    throw duckdb::InvalidInputException("'%s' is not a time format specifier", std::string(specifier));
  }
  static const locale_t plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string format(specifier == "%v" ? "%e-%b-%Y" : specifier);
  std::array<char, 64> text{};
  return {text.data(), strftime_l(text.data(), text.size(), format.c_str(), &fields, plain_locale)};
}

// clang-format off
constexpr auto kDuckDbSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"%F", "%Y-%m-%d"}, {"%T", "%H:%M:%S"}, {"%X", "%H:%M:%S"}, {"%R", "%H:%M"}, {"%r", "%I:%M:%S %p"},
    {"%D", "%m/%d/%y"}, {"%x", "%m/%d/%y"}, {"%v", "%d-%b-%Y"}, {"%c", "%a %b %d %H:%M:%S %Y"},
    {"%+", "%Y-%m-%dT%H:%M:%S%z"}, {"%e", "%d"}, {"%k", "%H"}, {"%l", "%I"}, {"%P", "%p"}, {"%:z", "%z"},
    {"%n", " "}, {"%t", " "}, {"%3f", "%n"}, {"%6f", "%n"}, {"%9f", "%n"}, {"%f", "%n"}});
// clang-format on

}  // namespace

std::string FormatChrono(duckdb::timestamp_t time, std::string_view format) {
  if (!duckdb::Timestamp::IsFinite(time)) return duckdb::Timestamp::ToString(time);
  const int64_t microseconds = duckdb::Timestamp::GetTime(time).micros % duckdb::Interval::MICROS_PER_SEC;
  const std::time_t seconds = (time.value - microseconds) / duckdb::Interval::MICROS_PER_SEC;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  fields.tm_zone = "UTC";
  std::string text;
  ForEachItem(format, [&](std::string_view item) {
    if (item[0] != '%') {
      text += item;
    } else if (item.back() == 'f') {
      text += FormatFraction(item, microseconds);
    } else if (item == "%Y") {
      text += std::format("{:04}", fields.tm_year + 1900);
    } else if (item == "%s") {
      text += std::to_string(seconds);
    } else if (item == "%:z") {
      text += "+00:00";
    } else if (item == "%F" || item == "%+") {
      text += FormatChrono(time, item == "%F" ? "%Y-%m-%d" : "%FT%T%.f%:z");
    } else {
      text += FormatField(item, fields);
    }
  });
  return text;
}

ChronoParser::ChronoParser(std::string_view format) {
  // A fraction with its dot may be absent.
  for (const std::string_view dotted_fraction : {".%n", ""}) {
    std::string translated;
    ForEachItem(format, [&](std::string_view item) {
      const auto* spelling = std::ranges::find(kDuckDbSpellings, item, [](const auto& pair) { return pair.first; });
      if (spelling != kDuckDbSpellings.end()) {
        translated += spelling->second;
      } else {
        translated += item.starts_with("%.") && item.ends_with('f') ? dotted_fraction : item;
      }
    });
    const std::string error = duckdb::StrTimeFormat::ParseFormatSpecifier(translated, alternatives_.emplace_back());
    if (!error.empty())
      throw duckdb::InvalidInputException("cannot read times as '%s': %s", std::string(format), error);
  }
}

std::optional<duckdb::timestamp_t> ChronoParser::Parse(duckdb::string_t text) const {
  for (const duckdb::StrpTimeFormat& format : alternatives_) {
    duckdb::StrpTimeFormat::ParseResult fields{};
    duckdb::timestamp_t time{};
    if (format.Parse(text, fields) && (fields.tz.empty() || fields.tz == "UTC") && fields.TryToTimestamp(time))
      return time;
  }
  return std::nullopt;
}

}  // namespace beacon
