#include "tables/csv/header_search.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace beacon {
namespace {

constexpr size_t kRowsLookedAt = 100;
constexpr size_t kMostTitleRows = 50;

struct Row {
  uint64_t number = 0;  // Among all records, blank ones too.
  size_t cells = 0;
  size_t filled = 0;
  size_t extent = 0;  // Up to the last filled cell.
  size_t values = 0;
  bool is_comment = false;
  bool has_open_quote = false;
};

Row Describe(const Record& record) {
  Row row{.cells = record.cells.size(),
          .is_comment = record.cells[0].starts_with('#'),
          .has_open_quote = record.has_open_quote};
  std::string storage;
  for (size_t i = 0; i < row.cells; ++i) {
    const std::string_view cell = TrimCell(Unquoted(record.cells[i], storage));
    if (cell.empty()) continue;
    ++row.filled;
    row.extent = i + 1;
    if (cell[0] > '9') continue;
    const NumberReadings readings = ReadingsOf(cell);
    const bool is_value = readings.with_point.is_number || readings.with_comma.is_number ||
                          ParseMoment(cell, {DateOrder::kDayFirst}) || ParseMoment(cell, {DateOrder::kMonthFirst});
    row.values += is_value ? 1 : 0;
  }
  return row;
}

// The table that one delimiter would make of the text.
class Candidate {
 public:
  Candidate(std::string_view text, char delimiter, const CsvOptions& options)
      : place_{delimiter, options.skipped_lines.value_or(0)} {
    Record record;
    uint64_t number = 0;
    for (size_t comments = 0; !text.empty() && rows_.size() < kRowsLookedAt + comments; ++number) {
      text.remove_prefix(SplitRecord(text, delimiter, record));
      if (number < place_.records_above || record.IsBlank()) continue;
      rows_.push_back(Describe(record));
      rows_.back().number = number;
      if (rows_.back().is_comment && comments + 1 == rows_.size()) ++comments;
    }
    if (rows_.empty()) {
      place_.records_above = std::max(number, place_.records_above);
      return;
    }
    const size_t header = options.skipped_lines ? 0 : HeaderRow(options.has_header.value_or(true));
    place_.records_above = rows_[header].number;
    place_.has_title = header > 0;
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<ptrdiff_t>(header));
  }

  const HeaderPlace& place() const { return place_; }
  bool has_columns() const { return !rows_.empty() && rows_[0].cells > 1; }

  // The share of rows that are as wide as the header; and whether it leaves none out.
  std::pair<double, bool> Score() const {
    if (!has_columns()) return {};
    const auto fits = [&](const Row& row) {
      return !row.has_open_quote &&
             (row.cells == rows_[0].cells || (row.cells == rows_[0].cells + 1 && row.extent < row.cells));
    };
    return {static_cast<double>(std::ranges::count_if(rows_, fits)) / static_cast<double>(rows_.size()),
            !place_.has_title};
  }

 private:
  // A title is narrower than the table, or fills few of its cells. It is one only if a row of names follows it.
  size_t HeaderRow(bool has_header) const {
    std::map<size_t, size_t> counts;
    for (const Row& row : rows_) counts[row.cells] += row.is_comment && &row != &rows_.back() ? 0 : 1;
    const size_t cells = std::ranges::max_element(counts, {}, [](const auto& count) {
                           return std::pair(count.second, count.first);
                         })->first;
    size_t extent = 0;
    for (const Row& row : rows_) extent = std::max(extent, row.cells == cells && !row.is_comment ? row.extent : 0);

    size_t titles = 0;
    for (size_t i = 0; i < rows_.size() && titles <= kMostTitleRows; ++i) {
      const Row& row = rows_[i];
      const bool has_names = row.values < row.filled;
      const bool is_as_wide = row.cells == cells || (row.cells + 1 == cells && extent < cells);
      const bool has_names_below = i + 1 < rows_.size() && rows_[i + 1].cells == cells && rows_[i + 1].values == 0 &&
                                   rows_[i + 1].filled > row.filled;
      const bool is_sparse = row.extent < extent && (2 * row.filled <= extent || (has_names_below && row.values > 0));
      const bool is_followed_by_comment = row.is_comment && i + 1 < rows_.size() && rows_[i + 1].is_comment;
      if (is_as_wide && !is_sparse && !is_followed_by_comment) {
        // After comments alone, a table may start with data.
        return (has_names && (row.values == 0 || rows_[0].filled < row.filled)) || !has_header || titles == 0 ? i : 0;
      }
      titles += row.is_comment ? 0 : 1;
    }
    return 0;
  }

  HeaderPlace place_;
  std::vector<Row> rows_;
};

}  // namespace

bool HasOnlyValues(const Record& record) {
  const Row row = Describe(record);
  return row.values > 0 && row.values == row.filled;
}

HeaderPlace FindHeader(std::string_view start, const CsvOptions& options) {
  // Excel's own way to name the delimiter.
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5 && !options.skipped_lines) {
    Record record;
    HeaderPlace place = Candidate(start.substr(SplitRecord(start, start[4], record)), start[4], options).place();
    ++place.records_above;
    return place;
  }
  if (options.delimiter != 0) return Candidate(start, options.delimiter, options).place();
  // Commas come last, since they may be decimal marks.
  std::optional<Candidate> best;
  for (const char delimiter : {';', '\t', '|', ','}) {
    Candidate candidate(start, delimiter, options);
    if (!best || candidate.Score() > best->Score()) best = std::move(candidate);
  }
  return best->place();
}

}  // namespace beacon
