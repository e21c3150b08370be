#include "tables/odv/rows.h"

#include <algorithm>

#include "common/error.h"
#include "common/vectorized.h"

namespace beacon {
namespace {

constexpr size_t kBlockBytes = 1 << 20;

std::vector<size_t> StationColumns(const OdvHeader& header) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < header.cell_count; ++i) {
    if (header.columns[i].role != OdvRole::kSample) columns.push_back(i);
  }
  return columns;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// False for a comment or a blank row. Cells that a short row lacks are empty.
bool SplitRow(std::string_view line, const OdvHeader& header, Record& record) {
  if (IsOdvComment(line)) return false;
  SplitRecord(line, header.delimiter, record);
  if (record.IsBlank()) return false;
  if (record.cells.size() < header.cell_count) record.cells.resize(header.cell_count);
  return true;
}

bool IsEmpty(std::string_view cell) { return cell.empty() || TrimCell(cell).empty() || cell == "\"\""; }

struct StationCells {
  bool has_any = false;
  bool has_name = false;
  bool has_place = false;

  StationCells(const OdvHeader& header, std::span<const size_t> columns, const Record& record) {
    for (const size_t i : columns) {
      if (IsEmpty(record.cells[i])) continue;
      has_any = true;
      has_name |= header.columns[i].role == OdvRole::kStationName;
      has_place |= header.columns[i].role == OdvRole::kStationPlace;
    }
  }

  bool is_whole_station() const { return has_name && has_place; }
};

// A row that names a station and places it, or names another one, starts afresh: what it leaves empty is unknown.
// Any other row goes on with the station before it, and changes only the cells that it has.
void UpdateStation(const OdvHeader& header, std::span<const size_t> columns, const Record& record,
                   std::vector<std::string_view>& station) {
  const StationCells found(header, columns, record);
  if (!found.has_any) return;
  const auto is_other_name = [&](size_t i) {
    return header.columns[i].role == OdvRole::kStationName && !IsEmpty(record.cells[i]) &&
           TrimCell(record.cells[i]) != TrimCell(station[i]);
  };
  const bool is_new = found.is_whole_station() || std::ranges::any_of(columns, is_other_name);
  for (const size_t i : columns) {
    if (is_new || !IsEmpty(record.cells[i])) station[i] = record.cells[i];
  }
}

uint64_t CountLines(std::string_view text) {
  return Vectorized([=] {
    uint32_t count = 0;
    for (const char c : text) count += c == '\n' ? 1 : 0;
    return count;
  });
}

}  // namespace

OdvCutter::OdvCutter(TextStream stream, const OdvHeader& header)
    : stream_(std::move(stream)), header_(header), next_line_(header.first_data_line), station_(header.cell_count) {
  Skip(stream_, header.data_offset);
}

std::optional<OdvBlock> OdvCutter::Next() {
  OdvBlock block{.first_line = next_line_, .station = station_};
  while (true) {
    if (held_.size() > kMaxRecordBytes)
      throw Error("line {} is longer than the limit of {} bytes", next_line_, kMaxRecordBytes);
    block.text.Reset(held_.size() + kBlockBytes);
    const std::span<char> room(block.text.as<char>(), block.text.size());
    size_t size = held_.copy(room.data(), room.size());
    size_t count = 1;
    for (; size < room.size() && count > 0; size += count) count = stream_(room.subspan(size));
    if (size == 0) return std::nullopt;
    if (header_.ends_lines_with_return) std::ranges::replace(room.first(size), '\r', '\n');
    const std::string_view text(room.data(), size);
    const size_t whole = count == 0 ? size : text.rfind('\n') + 1;
    held_ = text.substr(whole);
    if (whole == 0) continue;
    block.text.Truncate(whole);
    bytes_read_ += whole;
    if (count > 0) {
      next_line_ += CountLines(text.substr(0, whole));
      FollowStations(text.substr(0, whole));
    }
    return block;
  }
}

// Only the lines from the block's last whole station on can matter to the next block.
void OdvCutter::FollowStations(std::string_view text) {
  const std::vector<size_t> columns = StationColumns(header_);
  const std::string no_station(columns.back() + 1, header_.delimiter);
  std::vector<std::string_view> lines;
  Record record;
  for (text.remove_suffix(1); !text.empty();) {
    const size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start);
    text = text.substr(0, std::max<size_t>(start, 1) - 1);
    if (line.starts_with(no_station) || !SplitRow(line, header_, record)) continue;
    lines.push_back(line);
    if (StationCells(header_, columns, record).is_whole_station()) break;
  }
  std::vector<std::string_view> station(station_.begin(), station_.end());
  for (; !lines.empty(); lines.pop_back()) {
    SplitRow(lines.back(), header_, record);
    UpdateStation(header_, columns, record, station);
  }
  station_ = std::vector<std::string>(station.begin(), station.end());
}

OdvRows::OdvRows(const OdvHeader& header, OdvBlock block, std::vector<size_t> columns)
    : header_(header),
      block_(std::move(block)),
      columns_(std::move(columns)),
      rest_(AsText(block_.text.bytes())),
      next_line_(block_.first_line),
      station_columns_(StationColumns(header)),
      station_(block_.station.begin(), block_.station.end()),
      cells_(columns_.size()) {}

size_t OdvRows::Read(size_t most) {
  lines_.clear();
  storage_.clear();
  for (std::vector<std::string_view>& cells : cells_) cells.clear();
  while (!rest_.empty() && lines_.size() < most) {
    const uint64_t line = next_line_++;
    const std::string_view text = TakeLine(rest_);
    if (!SplitRow(text, header_, record_)) continue;
    if (!std::ranges::all_of(std::span(record_.cells).subspan(header_.cell_count), IsEmpty)) {
      throw Error("line {}: it has {} cells, but there are {} labels", line, record_.cells.size(), header_.cell_count);
    }
    if (text.find(header_.delimiter) == std::string_view::npos)
      throw Error("line {}: {} is neither a row nor a comment", line, Excerpt(Trim(text)));
    if (!record_.line_end.empty() && !Trim(text.substr(record_.line_end.end() - text.begin())).empty()) {
      throw Error("line {}: it has a carriage return in the middle", line);
    }
    UpdateStation(header_, station_columns_, record_, station_);
    for (size_t n = 0; n < columns_.size(); ++n) {
      cells_[n].push_back(columns_[n] < header_.cell_count ? CellOf(columns_[n])
                                                           : JoinedCell(header_.columns[columns_[n]]));
    }
    lines_.push_back(line);
  }
  return lines_.size();
}

std::string_view OdvRows::CellOf(size_t column) {
  std::string_view cell =
      TrimCell(header_.columns[column].role == OdvRole::kSample ? record_.cells[column] : station_[column]);
  if (cell.starts_with('"')) cell = Unquoted(cell, storage_.emplace_back());
  return std::ranges::find(header_.missing_words, cell) == header_.missing_words.end() ? cell : "";
}

std::string_view OdvRows::JoinedCell(const OdvColumn& column) {
  std::string& text = storage_.emplace_back();
  for (const auto& [separator, part] : column.parts) {
    const std::string_view cell = CellOf(part);
    if (cell.empty()) break;
    if (separator != 0) text += separator;
    text += cell;
  }
  return text;
}

}  // namespace beacon
