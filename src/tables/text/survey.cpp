#include "tables/text/survey.h"

#include <algorithm>
#include <format>

namespace beacon {
namespace {

void Combine(const NumberReading& more, NumberReading& all) {
  all.is_number &= more.is_number;
  all.is_fraction |= more.is_fraction;
  all.has_groups |= more.has_groups;
}

CellKind KindOf(const Moment& moment) {
  if (!moment.has_date) return CellKind::kClock;
  if (moment.has_zone) return CellKind::kZonedTimestamp;
  return moment.has_clock ? CellKind::kTimestamp : CellKind::kDate;
}

bool HasDate(CellKind kind) { return kind >= CellKind::kDate && kind <= CellKind::kZonedTimestamp; }

bool IsNumeric(CellKind kind) { return kind == CellKind::kInteger || kind == CellKind::kNumber; }

// The one of two that some column proves, unless another column proves the other.
template <typename T>
T OnlyProven(bool is_first, T first, bool is_second, T second) {
  if (is_first == is_second) return {};
  return is_first ? first : second;
}

}  // namespace

void ColumnSurvey::Add(std::string_view cell, uint64_t line) {
  cell = TrimCell(cell);
  if (is_settled() || IsMissing(cell)) return;
  const bool expects_time = kind_ >= CellKind::kClock;
  if ((!expects_time && AddNumber(cell, line)) || AddMoment(cell, line) ||
      (ParseBoolean(cell) && AddKind(CellKind::kBoolean))) {
    ++values_;
  } else {
    ++texts_;
    first_text_.Note(cell, line);
  }
}

bool ColumnSurvey::AddKind(CellKind kind) {
  if (kind_ != CellKind::kEmpty && kind != kind_ && !(HasDate(kind) && HasDate(kind_))) return false;
  kind_ = std::max(kind_, kind);
  return true;
}

bool ColumnSurvey::AddNumber(std::string_view cell, uint64_t line) {
  const NumberReadings readings = ReadingsOf(cell);
  const bool fits = (readings.with_point.is_number && numbers_.with_point.is_number) ||
                    (readings.with_comma.is_number && numbers_.with_comma.is_number);
  if (!fits) return false;
  if (keeps_codes_ && readings.with_point.is_code) {
    texts_ = kMostStrayTexts;
    return false;
  }
  if (!AddKind(CellKind::kNumber)) return false;
  Combine(readings.with_point, numbers_.with_point);
  Combine(readings.with_comma, numbers_.with_comma);
  numbers_.with_point.is_fraction |= readings.with_point.is_code;
  numbers_.has_point |= readings.has_point;
  numbers_.has_comma |= readings.has_comma;
  if (readings.has_point || readings.has_comma) first_marked_.Note(cell, line);
  return true;
}

bool ColumnSurvey::AddMoment(std::string_view cell, uint64_t line) {
  const std::optional<Moment> day_first = ParseMoment(cell, {DateOrder::kDayFirst});
  if (day_first && day_first->ordered_by == 0) return AddKind(KindOf(*day_first));
  const std::optional<Moment> month_first = ParseMoment(cell, {DateOrder::kMonthFirst});
  if (!(day_first && may_be_day_first_) && !(month_first && may_be_month_first_)) return false;
  const Moment& moment = day_first ? *day_first : *month_first;
  if (!AddKind(KindOf(moment))) return false;
  may_be_day_first_ &= day_first.has_value();
  may_be_month_first_ &= month_first.has_value();
  has_only_dots_ &= moment.ordered_by == '.';
  if (day_first && month_first && day_first->microseconds != month_first->microseconds)
    first_ambiguous_.Note(cell, line);
  return true;
}

void ColumnSurvey::ConcludeNumbers(char given, char proven, char delimiter, TextColumn& column) const {
  char mark = given;
  if (mark == 0 && numbers_.with_point.is_number != numbers_.with_comma.is_number)
    mark = numbers_.with_point.is_number ? '.' : ',';
  if (mark == 0 && numbers_.has_comma) mark = proven != 0 || delimiter != ';' || numbers_.has_point ? proven : ',';
  // Where semicolons separate cells, 1.000 is often a thousand.
  const bool may_point_group = numbers_.has_point && (proven == ',' || (proven == 0 && delimiter == ';'));
  if (mark == 0 && !numbers_.has_comma && !may_point_group) mark = proven == ',' ? ',' : '.';
  if (mark == 0) {
    column.problem = std::format(
        "line {}: {} in the column '{}' may have a decimal mark or a thousands separator; pass decimal_separator => "
        "',' or '.'",
        first_marked_.line, first_marked_.cell, column.name);
  }
  const NumberReading& reading = mark == ',' ? numbers_.with_comma : numbers_.with_point;
  column.numbers = {mark == ',' ? ',' : '.', reading.has_groups && reading.is_number};
  if (column.kind == CellKind::kEmpty && kind_ == CellKind::kNumber) {
    column.kind = reading.is_fraction || mark == 0 || !reading.is_number ? CellKind::kNumber : CellKind::kInteger;
  }
}

void ColumnSurvey::ConcludeMoments(DateOrder given, DateOrder proven, TextColumn& column) const {
  DateOrder& order = column.moments.order;
  if (order == DateOrder::kUnknown) order = given;
  if (order == DateOrder::kUnknown)
    order = OnlyProven(may_be_day_first_, DateOrder::kDayFirst, may_be_month_first_, DateOrder::kMonthFirst);
  if (order != DateOrder::kUnknown || first_ambiguous_.line == 0) return;
  const std::string where =
      std::format("line {}: {} in the column '{}'", first_ambiguous_.line, first_ambiguous_.cell, column.name);
  if (proven != DateOrder::kUnknown) {
    order = proven;
    column.notice = std::format("{} is read with the {} first, like the file's other dates", where,
                                order == DateOrder::kDayFirst ? "day" : "month");
  } else if (has_only_dots_) {
    order = DateOrder::kDayFirst;
    column.notice = where + " is read with the day first, as dates with dots are written";
  } else {
    column.problem = where + " may have the day or the month first; pass dateformat => '%d/%m/%Y' or '%m/%d/%Y'";
  }
}

void ColumnSurvey::Conclude(std::span<const ColumnSurvey> surveys, char delimiter, const TextOptions& options,
                            std::span<TextColumn* const> columns) {
  const auto some = [&](auto is_so) {
    return std::ranges::any_of(surveys, [&](const ColumnSurvey& survey) { return !survey.is_text() && is_so(survey); });
  };
  const char mark = OnlyProven(some([](const auto& one) { return !one.numbers_.with_comma.is_number; }), '.',
                               some([](const auto& one) { return !one.numbers_.with_point.is_number; }), ',');
  const DateOrder order =
      OnlyProven(some([](const auto& one) { return !one.may_be_month_first_; }), DateOrder::kDayFirst,
                 some([](const auto& one) { return !one.may_be_day_first_; }), DateOrder::kMonthFirst);
  for (size_t i = 0; i < surveys.size(); ++i) {
    const ColumnSurvey& survey = surveys[i];
    TextColumn& column = *columns[i];
    if (column.kind == CellKind::kEmpty && survey.is_text()) {
      column.kind = CellKind::kText;
      if (!survey.is_settled() && survey.values_ > survey.texts_) {
        column.notice = std::format("the column '{}' is read as text, because of {} on line {}", column.name,
                                    survey.first_text_.cell, survey.first_text_.line);
      }
    }
    if (column.kind == CellKind::kEmpty && !IsNumeric(survey.kind_)) column.kind = survey.kind_;
    if (HasDate(column.kind)) {
      survey.ConcludeMoments(options.date_order, order, column);
    } else if (column.kind == CellKind::kEmpty || IsNumeric(column.kind)) {
      survey.ConcludeNumbers(options.decimal_mark, mark, delimiter, column);
    }
  }
}

std::string NoticeOfTotal(std::string_view first_cell, uint64_t line) {
  const std::string word = AsciiLower(Trim(first_cell));
  if (word != "total" && word != "totals" && word != "grand total" && word != "sum") return "";
  return std::format("line {} starts with {}, and is read as a row like any other", line, Excerpt(first_cell));
}

}  // namespace beacon
