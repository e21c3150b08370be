#include "tables/csv/layout.h"

#include <algorithm>
#include <format>

#include "common/error.h"
#include "tables/csv/header_search.h"
#include "tables/text/records.h"

namespace beacon {
namespace {

constexpr std::string_view kEncodingAdvice = "is not UTF-8; pass its encoding, such as encoding => 'windows-1252'";

bool IsNull(std::string_view cell, const CsvOptions& options) {
  return std::ranges::find(options.null_texts, cell) != options.null_texts.end();
}

// Empty if the record has the columns' cells. One more is allowed if it is empty.
std::string ShapeFault(const Record& record, size_t columns) {
  if (record.has_open_quote) return "a quoted cell does not end with its quote";
  const size_t count = record.cells.size();
  if (count == columns || (count == columns + 1 && record.cells.back().empty())) return "";
  return std::format("it has {} {}, but the header has {}{}", count, count == 1 ? "cell" : "cells", columns,
                     count < columns ? "; null_padding => true fills short rows" : "");
}

void NameColumns(const Record& first, bool is_header, uint64_t line, CsvLayout& layout) {
  std::string storage;
  for (const std::string_view cell : first.cells) {
    if (is_header && !IsValidUtf8(cell)) throw Error("line {}: {} {}", line, Excerpt(cell), kEncodingAdvice);
    layout.columns.push_back({.name = std::string(is_header ? Trim(Unquoted(cell, storage)) : "")});
  }
}

void ApplyKinds(const CsvOptions& options, std::vector<TextColumn>& columns) {
  for (TextColumn& column : columns) {
    const auto given = std::ranges::find(options.kinds, column.name, &std::pair<std::string, CellKind>::first);
    if (given != options.kinds.end()) {
      column.kind = given->second;
    } else if (options.is_all_text) {
      column.kind = CellKind::kText;
    }
  }
}

// A spreadsheet pads its rows to the widest cell that was ever touched.
void NameTheRest(bool has_header, CsvLayout& layout) {
  const size_t digits = std::to_string(layout.columns.size() - 1).size();
  std::vector<std::string*> names;
  for (TextColumn& column : layout.columns) {
    const bool is_padding = has_header && layout.is_all_sampled && column.kind == CellKind::kEmpty;
    if (column.name.empty() && !is_padding) column.name = std::format("column{:0{}}", names.size(), digits);
    names.push_back(&column.name);
  }
  MakeDistinct(names);
}

class Sampler {
 public:
  Sampler(const CsvOptions& options, CsvLayout& layout)
      : options_(options), layout_(layout), surveys_(layout.columns.size()) {}

  void Add(const Record& record, uint64_t line) {
    if (!record.line_end.empty() && record.line_end != layout_.line_end) layout_.line_end.clear();
    if (record.IsBlank()) return;
    if (const std::string fault = ShapeFault(record, surveys_.size()); !fault.empty())
      throw Error("line {}: {}", line, fault);
    ++count_;
    first_cell_ = record.cells[0];
    line_ = line;
    const bool has_null_texts = options_.null_texts.size() != 1 || !options_.null_texts[0].empty();
    for (size_t i = 0; i < surveys_.size(); ++i) {
      if (surveys_[i].is_settled()) continue;
      const std::string_view cell = record.has_quotes ? Unquoted(record.cells[i], storage_) : record.cells[i];
      if (!has_null_texts || !IsNull(cell, options_)) surveys_[i].Add(cell, line);
    }
  }

  bool has_enough() const { return count_ >= options_.sampled_records; }

  void Conclude() {
    std::vector<TextColumn*> columns;
    columns.reserve(layout_.columns.size());
    for (TextColumn& column : layout_.columns) columns.push_back(&column);
    ColumnSurvey::Conclude(surveys_, layout_.delimiter, options_, columns);
    if (std::string notice = NoticeOfTotal(first_cell_, line_); layout_.is_all_sampled && !notice.empty())
      layout_.notices.push_back(std::move(notice));
  }

 private:
  const CsvOptions& options_;
  CsvLayout& layout_;
  std::vector<ColumnSurvey> surveys_;
  std::string storage_;
  uint64_t count_ = 0;
  std::string first_cell_;  // Of the last row.
  uint64_t line_ = 0;
};

}  // namespace

CsvLayout FindCsvLayout(TextStream stream, const CsvOptions& options) {
  RecordStream records(std::move(stream));
  CheckIsText(records.Peek());
  const HeaderPlace place = FindHeader(records.Peek(), options);
  CsvLayout layout{.delimiter = place.delimiter, .is_all_sampled = true};
  for (uint64_t i = 0; i < place.records_above; ++i) records.Next(place.delimiter);
  layout.data_offset = records.offset();
  const Record* record = records.Next(place.delimiter);
  if (record == nullptr) return layout;
  const uint64_t first_line = records.line();
  if (record->has_open_quote) throw Error("line {}: {}", first_line, ShapeFault(*record, 0));
  if (place.has_title)
    layout.notices.push_back(std::format("the header is on line {}, and the text above it is skipped", first_line));
  const bool has_header = options.has_header.value_or(!HasOnlyValues(*record));
  if (!has_header && !options.has_header) {
    layout.notices.push_back(
        std::format("line {} has no names, so it is read as data; header => true makes it the header", first_line));
  }
  layout.line_end = record->line_end == "\r\n" ? "\r\n" : "\n";
  layout.has_spaces_after_delimiters =
      record->cells.size() > 1 && std::ranges::all_of(std::span(record->cells).subspan(1),
                                                      [](std::string_view cell) { return cell.starts_with(' '); });
  NameColumns(*record, has_header, first_line, layout);
  if (!has_header) NameTheRest(false, layout);
  ApplyKinds(options, layout.columns);

  Sampler sampler(options, layout);
  if (has_header) {
    layout.data_offset = records.offset();
    record = records.Next(place.delimiter);
  }
  for (; record != nullptr && !sampler.has_enough(); record = records.Next(place.delimiter))
    sampler.Add(*record, records.line());
  layout.is_all_sampled = record == nullptr;
  sampler.Conclude();

  const auto is_value = [](const TextColumn& column) {
    return column.kind != CellKind::kEmpty && column.kind != CellKind::kText && !column.name.empty() &&
           Fits(column.name, column);
  };
  if (has_header && !options.has_header && std::ranges::any_of(layout.columns, is_value)) {
    layout.notices.push_back(
        std::format("line {} is read as the header; pass header => false if it is data", first_line));
  }
  NameTheRest(has_header, layout);
  return layout;
}

std::string FindCsvFault(TextStream stream, const CsvLayout& layout, const CsvOptions& options,
                         const std::vector<TextColumn>& columns) {
  RecordStream records(std::move(stream));
  while (records.offset() < layout.data_offset && records.Next(layout.delimiter) != nullptr) {
  }
  std::string storage;
  while (const Record* record = records.Next(layout.delimiter)) {
    if (record->IsBlank()) continue;
    std::string fault = ShapeFault(*record, columns.size());
    for (size_t i = 0; i < columns.size() && fault.empty(); ++i) {
      const std::string_view cell = Unquoted(record->cells[i], storage);
      if (!IsValidUtf8(cell)) {
        fault = std::format("{} {}", Excerpt(cell), kEncodingAdvice);
      } else if (!IsNull(cell, options) && !Fits(cell, columns[i])) {
        fault = DescribeMisfit(cell, columns[i]);
        if (!layout.is_all_sampled) fault += ", as the sampled rows have; infer_records => -1 samples them all";
      }
    }
    if (!fault.empty()) return std::format("line {}: {}", records.line(), fault);
  }
  return "";
}

}  // namespace beacon
