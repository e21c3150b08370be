#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tables/text/cells.h"

// Learning from a sample of cells what each column holds and how it is written.
namespace beacon {

// What the user has said.
struct TextOptions {
  char delimiter = 0;
  char decimal_mark = 0;
  DateOrder date_order = DateOrder::kUnknown;
  uint64_t sampled_records = 128'000;
};

// What to tell the user if the last row, on `line`, is a spreadsheet's sum by its first cell. Otherwise "".
std::string NoticeOfTotal(std::string_view first_cell, uint64_t line);

class ColumnSurvey {
 public:
  // With `keeps_codes`, 007 is text.
  explicit ColumnSurvey(bool keeps_codes = true) : keeps_codes_(keeps_codes) {}

  // `cell` is without its quotes.
  void Add(std::string_view cell, uint64_t line);

  // Whether more cells can change nothing.
  bool is_settled() const { return texts_ > kMostStrayTexts; }

  // Sets each column from its survey. What one column proves of the file's style settles the doubts of the others.
  // A column whose kind is set already keeps it.
  static void Conclude(std::span<const ColumnSurvey> surveys, char delimiter, const TextOptions& options,
                       std::span<TextColumn* const> columns);

 private:
  static constexpr uint64_t kMostStrayTexts = 20;

  struct Example {
    uint64_t line = 0;
    std::string cell;

    void Note(std::string_view text, uint64_t at) {
      if (line == 0) *this = {at, Excerpt(text)};
    }
  };

  bool AddNumber(std::string_view cell, uint64_t line);
  bool AddMoment(std::string_view cell, uint64_t line);
  bool AddKind(CellKind kind);
  bool is_text() const { return texts_ > 0; }
  void ConcludeNumbers(char given, char proven, char delimiter, TextColumn& column) const;
  void ConcludeMoments(DateOrder given, DateOrder proven, TextColumn& column) const;

  bool keeps_codes_;
  CellKind kind_ = CellKind::kEmpty;
  uint64_t values_ = 0;
  uint64_t texts_ = 0;
  Example first_text_;

  // Each is_number holds for all cells, and each other flag for some.
  NumberReadings numbers_{{.is_number = true}, {.is_number = true}};
  Example first_marked_;

  bool may_be_day_first_ = true;
  bool may_be_month_first_ = true;
  bool has_only_dots_ = true;
  Example first_ambiguous_;
};

}  // namespace beacon
