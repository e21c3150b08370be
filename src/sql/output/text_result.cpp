#include "sql/output/text_result.h"

#include <cstring>
#include <deque>
#include <set>

#include "sql/names/case_marks.h"
#include "sql/output/column_text.h"
#include "sql/output/export_expression.h"
#include "sql/output/quoting.h"

namespace beacon {
namespace {

// Rows that repeat long attributes are cut into pieces of about this size.
constexpr size_t kLargestPiece = size_t{1} << 20;

// Every row of JSON starts with this. The first row's comma becomes the opening bracket.
constexpr std::string_view kJsonRowStart = ",\n{";

// Readers of JSON keep one value a key, so a repeated name gets a number.
std::vector<std::string> DistinctKeys(const std::vector<std::string>& names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> repeats;
  std::vector<std::string> keys;
  for (const std::string& name : names) {
    const auto [repeat, is_first] = repeats.try_emplace(name, 0);
    std::string key = name;
    if (!is_first) {
      while (!taken.insert(key).second) key = std::format("{}_{}", name, ++repeat->second);
    }
    keys.push_back(std::move(key));
  }
  return keys;
}

// What comes before the value in each column.
std::vector<std::string> CellPrefixes(const std::vector<std::string>& names, TextFormat format) {
  std::vector<std::string> prefixes(names.size(), format == TextFormat::kDisplay ? "\t" : ",");
  prefixes.front() = format == TextFormat::kJson ? kJsonRowStart : "";
  if (format != TextFormat::kJson) return prefixes;
  const std::vector<std::string> keys = DistinctKeys(names);
  for (size_t i = 0; i < keys.size(); ++i) {
    AppendJsonString(keys[i], prefixes[i]);
    prefixes[i] += ':';
  }
  return prefixes;
}

Piece NewTextPiece(size_t bytes) {
  return {.bytes = bytes, .text = duckdb::Allocator::DefaultAllocator().Allocate(bytes + kCellCopyWidth)};
}

char* TextOf(Piece& piece) { return reinterpret_cast<char*>(piece.text.get()); }

class RowEncoder final : public Encoder {
 public:
  RowEncoder(duckdb::ClientContext& context, const ResultShape& shape, TextFormat format)
      : row_end_(format == TextFormat::kJson ? '}' : '\n') {
    std::vector<std::string> prefixes = CellPrefixes(shape.names, format);
    for (size_t i = 0; i < prefixes.size(); ++i) {
      columns_.emplace_back(context, shape.types[i], format, std::move(prefixes[i]), shape.quotes_names, floats_);
    }
  }

  void Encode(duckdb::DataChunk& rows, const Emit& emit) override {
    const size_t count = rows.size();
    row_sizes_.assign(count, 1);
    for (size_t i = 0; i < columns_.size(); ++i) {
      ColumnText& column = columns_[i];
      column.Format(rows.data[i], count);
      for (size_t row = 0; row < count; ++row) row_sizes_[row] += column.cells()[column.cell_of_row()[row]].size;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
      size_t bytes = 0;
      while (end < count && bytes < kLargestPiece) bytes += row_sizes_[end++];
      Piece piece = NewTextPiece(bytes);
      JoinCells(first, end, TextOf(piece));
      emit(std::move(piece));
    }
  }

 private:
  struct Cells {
    const char* text;
    const ColumnText::Cell* cells;
    const duckdb::sel_t* cell_of_row;
  };

  void JoinCells(size_t first_row, size_t end_row, char* out) const {
    std::vector<Cells> columns;
    columns.reserve(columns_.size());
    for (const ColumnText& column : columns_) columns.push_back({column.text(), column.cells(), column.cell_of_row()});
    for (size_t row = first_row; row < end_row; ++row) {
      for (const Cells& column : columns) {
        const ColumnText::Cell cell = column.cells[column.cell_of_row[row]];
        // A copy of fixed width is two instructions; the next cell overwrites its excess.
        std::memcpy(out, column.text + cell.offset, kCellCopyWidth);
        if (cell.size > kCellCopyWidth) std::memcpy(out, column.text + cell.offset, cell.size);
        out += cell.size;
      }
      *out++ = row_end_;
    }
  }

  char row_end_;
  FloatWriters floats_;
  std::deque<ColumnText> columns_;
  std::vector<size_t> row_sizes_;
};

// The drawings that EXPLAIN gives in its last column.
class PlanEncoder final : public Encoder {
 public:
  void Encode(duckdb::DataChunk& rows, const Emit& emit) override {
    for (size_t row = 0; row < rows.size(); ++row) {
      std::string text = PrintableLines(WithoutMarks(rows.data.back().GetValue(row).ToString()));
      if (!text.ends_with('\n')) text += '\n';
      Piece piece = NewTextPiece(text.size());
      text.copy(TextOf(piece), text.size());
      emit(std::move(piece));
    }
  }
};

std::string CsvHeader(const std::vector<std::string>& names) {
  std::string header;
  for (const std::string& name : names) {
    AppendCsvField(name, header);
    header += ',';
  }
  header.back() = '\n';
  return header;
}

}  // namespace

std::vector<ResultColumn> ColumnsOf(const ResultShape& shape) {
  std::vector<ResultColumn> columns;
  columns.reserve(shape.names.size());
  for (size_t i = 0; i < shape.names.size(); ++i) {
    const duckdb::LogicalType& type = shape.types[i];
    columns.push_back({.name = shape.names[i], .type = PortableTypeName(type), .is_number = type.IsNumeric()});
  }
  return columns;
}

EncoderFactory TextEncoders(TextFormat format) {
  return [format](duckdb::ClientContext& context, const ResultShape& shape) -> std::unique_ptr<Encoder> {
    if (shape.is_plan && format == TextFormat::kDisplay) return std::make_unique<PlanEncoder>();
    return std::make_unique<RowEncoder>(context, shape, format);
  };
}

void WriteTextResult(RunningStatement& statement, std::optional<Piece> piece, TextFormat format, TextSink& sink) {
  const std::optional<ResultShape>& shape = statement.shape();
  if (!shape) return;
  sink.Begin(ColumnsOf(*shape), shape->is_plan);
  if (format == TextFormat::kCsv) sink.Write(CsvHeader(shape->names));
  const bool has_rows = piece.has_value();
  if (format == TextFormat::kJson && piece) *TextOf(*piece) = '[';
  for (; piece; piece = statement.Next()) sink.Write({TextOf(*piece), piece->bytes});
  if (format == TextFormat::kJson) sink.Write(has_rows ? "\n]\n" : "[]\n");
  sink.End();
}

}  // namespace beacon
