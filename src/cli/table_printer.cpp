#include "cli/table_printer.h"

#include <algorithm>
#include <format>

#include "cli/display_width.h"

namespace beacon {
namespace {

// How much of a result is held back to measure its columns.
constexpr size_t kMeasuredBytes = size_t{256} << 10;

// One huge value must not pad every other row.
constexpr size_t kWidestPadding = 200;

// Text is never cut to less than this, which keeps a timestamp whole.
constexpr size_t kNarrowestCut = 29;

constexpr size_t kWidestType = 24;
constexpr size_t kOutputBytes = size_t{64} << 10;
constexpr std::string_view kSeparator = " │ ";
constexpr size_t kSeparatorWidth = 3;

std::string Printable(std::string_view text) {
  std::string printable;
  AppendPrintable(text, printable);
  return printable;
}

template <typename Visit>
void ForEachRow(std::string_view rows, Visit visit) {
  std::vector<std::string_view> cells;
  size_t start = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != '\t' && rows[i] != '\n') continue;
    cells.push_back(rows.substr(start, i - start));
    start = i + 1;
    if (rows[i] == '\t') continue;
    visit(cells);
    cells.clear();
  }
}

size_t Padding(std::string_view text, size_t width) { return width - std::min(width, DisplayWidth(text)); }

}  // namespace

void TablePrinter::Begin(const std::vector<ResultColumn>& columns, bool is_plan) {
  if (!is_first_result_) out_ += '\n';
  is_first_result_ = false;
  layout_ = is_plan ? Layout::kPlan : Layout::kUndecided;
  row_count_ = 0;
  columns_.clear();
  for (const ResultColumn& column : columns) {
    columns_.push_back({.name = Printable(column.name),
                        .type = Shortened(Printable(column.type), kWidestType),
                        .is_number = column.is_number});
  }
}

void TablePrinter::Write(std::string_view text) {
  if (layout_ == Layout::kPlan) {
    out_ += text;
  } else if (layout_ == Layout::kUndecided) {
    first_rows_ += text;
    if (first_rows_.size() >= kMeasuredBytes) DecideLayout();
  } else {
    AppendRows(text);
  }
  if (layout_ != Layout::kUndecided) Flush();
}

void TablePrinter::End() {
  if (layout_ == Layout::kUndecided) DecideLayout();
  if (layout_ != Layout::kPlan) out_ += std::format("({} {})\n", row_count_, row_count_ == 1 ? "row" : "rows");
  Flush();
}

void TablePrinter::DecideLayout() {
  name_width_ = 0;
  for (Column& column : columns_) {
    name_width_ = std::clamp(DisplayWidth(column.name), name_width_, kWidestPadding);
    column.width = std::max(DisplayWidth(column.name), DisplayWidth(column.type));
  }
  ForEachRow(first_rows_, [&](std::span<const std::string_view> cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      columns_[i].width = std::max(columns_[i].width, std::min(DisplayWidth(cells[i]), kWidestPadding));
    }
  });
  const std::optional<size_t> terminal_width = console_.output_width();
  layout_ = !terminal_width || FitInto(*terminal_width) ? Layout::kTable : Layout::kRecords;
  AppendHeader();
  AppendRows(first_rows_);
  first_rows_.clear();
}

// Finds the largest limit on the width of text columns with which the table fits.
bool TablePrinter::FitInto(size_t terminal_width) {
  if (columns_.size() == 1) return true;  // The terminal's own wrapping loses nothing.
  for (size_t limit = kWidestPadding - 1; limit >= kNarrowestCut; --limit) {
    const auto limited = [&](const Column& column) {
      return column.is_number ? column.width : std::min(column.width, limit);
    };
    size_t total = kSeparatorWidth * (columns_.size() - 1);
    for (const Column& column : columns_) total += limited(column);
    if (total > terminal_width) continue;
    for (Column& column : columns_) {
      column.is_cut = limited(column) < column.width;
      column.width = limited(column);
    }
    return true;
  }
  return false;
}

void TablePrinter::AppendHeader() {
  std::vector<std::string_view> names;
  std::vector<std::string_view> types;
  for (const Column& column : columns_) {
    names.emplace_back(column.name);
    types.emplace_back(column.type);
  }
  if (layout_ == Layout::kRecords) {
    if (first_rows_.empty()) AppendRecord(types);
    return;
  }
  AppendLine(names);
  AppendLine(types);
  for (const Column& column : columns_) {
    for (size_t i = 0; i < column.width; ++i) out_ += "─";
    out_ += &column == &columns_.back() ? "\n" : "─┼─";
  }
}

void TablePrinter::AppendRows(std::string_view rows) {
  ForEachRow(rows, [&](std::span<const std::string_view> cells) {
    ++row_count_;
    if (layout_ == Layout::kTable) {
      AppendLine(cells);
    } else {
      out_ += std::format("── row {} ──\n", row_count_);
      AppendRecord(cells);
    }
    if (out_.size() >= kOutputBytes) Flush();
  });
}

void TablePrinter::AppendLine(std::span<const std::string_view> cells) {
  std::string shortened;
  for (size_t i = 0; i < cells.size(); ++i) {
    Column& column = columns_[i];
    std::string_view cell = cells[i];
    if (column.is_cut) cell = shortened = Shortened(cell, column.width);
    const size_t width = DisplayWidth(cell);
    // A value wider than those measured widens its column from here on.
    column.width = std::max(column.width, std::min(width, kWidestPadding));
    const size_t padding = column.width - std::min(column.width, width);
    if (column.is_number) out_.append(padding, ' ');
    out_ += cell;
    if (i + 1 == cells.size()) break;
    if (!column.is_number) out_.append(padding, ' ');
    out_ += kSeparator;
  }
  out_ += '\n';
}

void TablePrinter::AppendRecord(std::span<const std::string_view> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    out_ += columns_[i].name;
    out_.append(Padding(columns_[i].name, name_width_), ' ');
    out_ += kSeparator;
    out_ += cells[i];
    out_ += '\n';
  }
}

void TablePrinter::Flush() {
  console_.Print(out_);
  out_.clear();
}

}  // namespace beacon
