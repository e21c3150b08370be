#include "tables/odv/header.h"

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "tables/odv/labels.h"

namespace beacon {
namespace {

constexpr size_t kMostTitleLines = 50;
constexpr uint64_t kSampledBytes = 1 << 20;
// What ODV itself takes for missing.
constexpr double kDefaultMissing = -1e10;

// The lines of a file, whatever quotes are in them.
class Lines {
 public:
  explicit Lines(TextStream stream) : stream_(std::move(stream)) {
    has_more_ = AppendFrom(stream_, kSampledBytes / 16, text_);
    CheckIsText(text_);
    if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  }

  // With its line end. Empty at the end.
  std::string_view Next() {
    while (true) {
      const std::string_view rest = std::string_view(text_).substr(position_);
      const size_t feed = std::min(rest.find('\n'), rest.size());
      const size_t end = std::min(rest.substr(0, feed).find('\r'), feed);
      if (end > kMaxRecordBytes)
        throw Error("line {} is longer than the limit of {} bytes", number_ + 1, kMaxRecordBytes);
      if (end + 1 < rest.size() || !has_more_) {
        const std::string_view line = rest.substr(0, end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
        position_ += line.size();
        ++number_;
        return line;
      }
      dropped_ += position_;
      text_.erase(0, std::exchange(position_, 0));
      has_more_ = AppendFrom(stream_, kSampledBytes / 16, text_);
    }
  }

  uint64_t number() const { return number_; }
  uint64_t offset() const { return dropped_ + position_; }

 private:
  TextStream stream_;
  std::string text_;
  size_t position_ = 0;
  uint64_t dropped_ = 0;
  uint64_t number_ = 0;
  bool has_more_;
};

// Empty unless the line has at least two standard labels.
std::vector<std::string> LabelsOf(std::string_view line, char delimiter) {
  Record record;
  SplitRecord(line, delimiter, record);
  std::vector<std::string> labels;
  std::string storage;
  for (const std::string_view cell : record.cells) {
    constexpr std::string_view kNoBreakSpace = "\u00a0";
    std::string label = ToValidUtf8(Unquoted(cell, storage));
    for (size_t at = label.find(kNoBreakSpace); at != std::string::npos; at = label.find(kNoBreakSpace, at))
      label.replace(at, kNoBreakSpace.size(), " ");
    labels.emplace_back(Trim(label));
  }
  if (std::ranges::count_if(labels, IsStandardOdvLabel) < 2) labels.clear();
  return labels;
}

class HeaderReader {
 public:
  HeaderReader(TextStream stream, const TextOptions& options) : lines_(std::move(stream)), options_(options) {}

  OdvHeader Read() {
    const std::vector<std::string> labels = ReadUpToLabels();
    header_.cell_count = labels.size();
    header_.columns = ColumnsOfLabels(labels, declarations_);
    header_.data_offset = lines_.offset();
    header_.first_data_line = lines_.number() + 1;
    Sample();
    for (OdvColumn& column : header_.columns) {
      // -99 is a common indicator, and a longitude too.
      if (column.role != OdvRole::kStationPlace) column.missing_numbers = missing_numbers_;
      if (column.kind == CellKind::kEmpty)
        column.kind = column.role == OdvRole::kSample ? CellKind::kNumber : CellKind::kText;
    }
    return std::move(header_);
  }

 private:
  std::vector<std::string> ReadUpToLabels() {
    size_t titles = 0;
    for (std::string_view line = lines_.Next(); !line.empty() && titles <= kMostTitleLines; line = lines_.Next()) {
      if (IsOdvComment(line) || line.starts_with("\"//")) {
        ReadComment(line);
        continue;
      }
      for (const char delimiter : options_.delimiter != 0 ? std::string_view(&options_.delimiter, 1) : "\t;,|") {
        std::vector<std::string> labels = LabelsOf(line, delimiter);
        if (labels.empty()) continue;
        if (!IsValidUtf8(line))
          header_.notices.emplace_back("some labels are not UTF-8; pass the encoding, such as encoding => 'latin-1'");
        header_.delimiter = delimiter;
        header_.ends_lines_with_return = line.ends_with('\r');
        return labels;
      }
      ++titles;
    }
    throw Error("not an ODV spreadsheet: no line has labels such as Cruise, Station, Longitude and Latitude");
  }

  void ReadComment(std::string_view line) {
    std::string storage;
    // A spreadsheet pads the line, and quotes it if it has quotes.
    const std::string_view comment = Unquoted(line.substr(0, line.find_last_not_of("\t;, \r\n") + 1), storage);
    ReadOdvDeclaration(comment, declarations_);
    constexpr std::string_view kMissing = "//<MissingValueIndicators>";
    if (!comment.starts_with(kMissing)) return;
    for (const std::string_view word :
         Split(comment.substr(kMissing.size(), comment.find("</") - kMissing.size()), " \t|")) {
      if (const std::optional<double> number = ParseNumber(word, {})) {
        missing_numbers_.push_back(*number);
      } else {
        header_.missing_words.emplace_back(word);
      }
    }
  }

  void Sample() {
    const size_t count = header_.cell_count;
    std::vector<ColumnSurvey> surveys(count, ColumnSurvey(false));
    std::vector<bool> is_empty(count, true);
    std::vector<bool> is_empty_below_first_rows(count, true);
    bool has_further_rows = false;
    std::string total_notice;
    Record record;
    std::string storage;
    const bool samples_all = options_.sampled_records == UINT64_MAX;
    for (uint64_t rows = 0;
         rows < options_.sampled_records && (samples_all || lines_.offset() < header_.data_offset + kSampledBytes);) {
      const std::string_view line = lines_.Next();
      if (line.empty()) break;
      SplitRecord(line, header_.delimiter, record);
      if (IsOdvComment(line) || record.IsBlank()) continue;
      total_notice = NoticeOfTotal(record.cells[0], lines_.number());
      const bool is_further_row = rows++ > 0 && !HasStation(record);
      has_further_rows |= is_further_row;
      for (size_t i = 0; i < std::min(count, record.cells.size()); ++i) {
        const std::string_view cell = TrimCell(Unquoted(record.cells[i], storage));
        if (cell.empty() || std::ranges::find(header_.missing_words, cell) != header_.missing_words.end()) continue;
        is_empty[i] = false;
        if (is_further_row) is_empty_below_first_rows[i] = false;
        if (header_.columns[i].kind != CellKind::kText) surveys[i].Add(cell, lines_.number());
      }
    }
    if (!total_notice.empty()) header_.notices.push_back(total_notice);
    if (has_further_rows) FindUndeclaredStationColumns(is_empty_below_first_rows);
    SettleKinds(surveys, is_empty);
  }

  void SettleKinds(std::span<const ColumnSurvey> surveys, const std::vector<bool>& is_empty) {
    std::vector<TextColumn*> columns;
    std::vector<size_t> undeclared;
    for (size_t i = 0; i < surveys.size(); ++i) {
      OdvColumn& column = header_.columns[i];
      if (column.name.empty() && !is_empty[i]) column.name = std::format("column{}", i);
      if (column.kind == CellKind::kEmpty) undeclared.push_back(i);
      columns.push_back(&column);
    }
    ColumnSurvey::Conclude(surveys, header_.delimiter, options_, columns);
    // ODV knows only numbers and text, and a later value need not be whole.
    for (const size_t i : undeclared) {
      OdvColumn& column = header_.columns[i];
      if (column.kind == CellKind::kInteger) column.kind = CellKind::kNumber;
      if (column.kind == CellKind::kNumber || column.kind == CellKind::kEmpty || column.kind == CellKind::kText)
        continue;
      static_cast<TextColumn&>(column) = {.name = column.name, .kind = CellKind::kText};
    }
  }

  bool HasStation(const Record& record) const {
    for (size_t i = 0; i < std::min(header_.cell_count, record.cells.size()); ++i) {
      if (header_.columns[i].role == OdvRole::kStationPlace && !TrimCell(record.cells[i]).empty()) return true;
    }
    return false;
  }

  // They come before the first variable that has flags, and have values only on each station's first row.
  void FindUndeclaredStationColumns(const std::vector<bool>& is_empty_below_first_rows) {
    std::vector<OdvColumn>& columns = header_.columns;
    for (size_t i = 0; i + 1 < header_.cell_count; ++i) {
      if (columns[i].role != OdvRole::kSample) continue;
      if (columns[i].kind != CellKind::kEmpty || columns[i + 1].is_flag || !is_empty_below_first_rows[i]) return;
      columns[i].role = OdvRole::kStationOther;
    }
  }

  Lines lines_;
  const TextOptions& options_;
  OdvDeclarations declarations_;
  std::vector<double> missing_numbers_{kDefaultMissing};
  OdvHeader header_;
};

}  // namespace

OdvHeader ReadOdvHeader(TextStream stream, const TextOptions& options) {
  return HeaderReader(std::move(stream), options).Read();
}

}  // namespace beacon
