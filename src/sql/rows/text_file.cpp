#include "sql/rows/text_file.h"

#include "duckdb/common/file_system.hpp"
#include "sql/reader_options.h"
#include "sql/store_file_system.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

const duckdb::Value* FirstOption(const duckdb::TableFunctionBindInput& input, size_t position,
                                 std::initializer_list<const char*> names) {
  if (position < input.inputs.size() && !input.inputs[position].IsNull()) return &input.inputs[position];
  for (const char* name : names) {
    if (const duckdb::Value* value = Option(input, name)) return value;
  }
  return nullptr;
}

// Empty unless it is made of the numbers of the year, the month and the day.
std::optional<DateOrder> OrderOf(std::string format) {
  std::erase_if(format, [](char c) { return c == '-' || c == '/' || c == '.'; });
  if (format == "%d%m%Y") return DateOrder::kDayFirst;
  if (format == "%m%d%Y") return DateOrder::kMonthFirst;
  return std::nullopt;
}

// `decimal_mark` is for numbers.
template <typename T, typename Parse>
std::optional<size_t> Convert(std::span<const std::string_view> cells, duckdb::Vector& out, Parse parse,
                              char decimal_mark = 0) {
  auto* values = reinterpret_cast<T*>(out.GetData());
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(out);
  const char* previous = nullptr;
  for (size_t row = 0; row < cells.size(); ++row) {
    if constexpr (sizeof(T) == sizeof(int64_t) || std::is_floating_point_v<T>) {
      if (decimal_mark != 0) {
        row += ParsePlainCells(cells.subspan(row), decimal_mark, values + row);
        previous = nullptr;
        if (row == cells.size()) break;
      }
    }
    const std::string_view cell = cells[row];
    if (!cell.empty() && cell.data() == previous) {  // A station's cell, again.
      values[row] = values[row - 1];
    } else if (const auto value = cell.empty() ? std::nullopt : parse(TrimCell(cell))) {
      values[row] = static_cast<T>(*value);
      previous = cell.data();
    } else if (IsMissing(TrimCell(cell))) {
      validity.SetInvalid(row);
      previous = nullptr;
    } else {
      return row;
    }
  }
  return std::nullopt;
}

}  // namespace

bool ReadTextOptions(const duckdb::TableFunctionBindInput& input, TextOptions& options, std::string& encoding) {
  bool is_known = true;
  if (const duckdb::Value* given = FirstOption(input, 1, {"delimiter", "delim", "sep"})) {
    const std::string delimiter = given->ToString() == "\\t" ? "\t" : given->ToString();
    is_known &= delimiter.size() == 1;
    options.delimiter = delimiter[0];
    if (delimiter.find_first_of("\"\r\n") != std::string::npos)
      throw Error("the delimiter cannot be a quote or a line end");
  }
  if (const duckdb::Value* given = FirstOption(input, 2, {"infer_records", "sample_size"})) {
    const auto count = given->GetValue<int64_t>();
    if (count < 1 && count != -1) throw Error("infer_records must be positive, or -1 for all rows");
    options.sampled_records = static_cast<uint64_t>(count);
  }
  if (const duckdb::Value* given = Option(input, "decimal_separator")) {
    if (given->ToString() != "." && given->ToString() != ",") throw Error("decimal_separator must be '.' or ','");
    options.decimal_mark = given->ToString()[0];
  }
  if (const duckdb::Value* given = Option(input, "dateformat")) {
    const std::optional<DateOrder> order = OrderOf(given->ToString());
    is_known &= order && given->ToString().size() == std::string_view("%d/%m/%Y").size();
    options.date_order = order.value_or(DateOrder::kUnknown);
  }
  if (const duckdb::Value* given = Option(input, "encoding")) encoding = given->ToString();
  return is_known;
}

bool TextFile::is_pipe() const { return PinnedFile::Of(file_)->info.is_stream; }

TextStream TextFile::OpenToInspect(duckdb::ClientContext& context) {
  if (!is_pipe()) return Open(context);
  rest_ = Open(context);
  return [this](std::span<char> out) {
    const size_t count = rest_(out);
    inspected_.append(out.data(), count);
    return count;
  };
}

TextStream TextFile::Open(duckdb::ClientContext& context) {
  if (const std::scoped_lock lock(mutex_); rest_) return Prefixed(std::move(inspected_), std::exchange(rest_, nullptr));
  const auto flags = duckdb::FileFlags::FILE_FLAGS_READ | duckdb::FileCompressionType::AUTO_DETECT;
  const std::shared_ptr<duckdb::FileHandle> handle = duckdb::FileSystem::GetFileSystem(context).OpenFile(file_, flags);
  TextStream stream = [handle, &context](std::span<char> out) -> size_t {
    if (context.interrupted) throw duckdb::InterruptException();
    return handle->Read(out.data(), out.size());
  };
  return encoding_.empty() ? stream : Transcoded(std::move(stream), encoding_);
}

LogicalType TypeOf(CellKind kind) {
  constexpr std::array kIds{LogicalTypeId::SQLNULL,   LogicalTypeId::BOOLEAN,      LogicalTypeId::BIGINT,
                            LogicalTypeId::DOUBLE,    LogicalTypeId::TIME,         LogicalTypeId::DATE,
                            LogicalTypeId::TIMESTAMP, LogicalTypeId::TIMESTAMP_TZ, LogicalTypeId::VARCHAR};
  return kIds.at(static_cast<size_t>(kind));
}

CellKind KindOf(const LogicalType& type) {
  if (type.IsFloating()) return CellKind::kNumber;
  if (type.IsIntegral() && duckdb::GetTypeIdSize(type.InternalType()) <= (type.IsUnsigned() ? 4U : 8U))
    return CellKind::kInteger;
  if (type.id() == LogicalTypeId::TIMESTAMP_MS || type.id() == LogicalTypeId::TIMESTAMP_SEC)
    return CellKind::kTimestamp;
  for (const CellKind kind :
       {CellKind::kBoolean, CellKind::kClock, CellKind::kDate, CellKind::kTimestamp, CellKind::kZonedTimestamp}) {
    if (type == TypeOf(kind)) return kind;
  }
  return CellKind::kText;
}

TextColumn AdaptedTo(const LogicalType& table_type, TextColumn column) {
  const bool is_widened = column.kind == CellKind::kInteger && table_type.IsFloating();
  if (table_type.id() == LogicalTypeId::VARCHAR || column.kind == CellKind::kEmpty || is_widened)
    column.kind = KindOf(table_type);
  return column;
}

std::optional<size_t> ConvertCells(std::span<const std::string_view> cells, const TextColumn& column,
                                   duckdb::Vector& out) {
  const auto number = [style = column.numbers](std::string_view cell) { return ParseNumber(cell, style); };
  const auto time_in = [&column](int64_t unit) {
    return [&column, unit](std::string_view cell) -> std::optional<int64_t> {
      const std::optional<int64_t> time = ParseTime(cell, column);
      if (!time || unit == 1) return time;
      return (*time + (*time < 0 ? -unit : unit) / 2) / unit;
    };
  };
  switch (out.GetType().id()) {
    case LogicalTypeId::BOOLEAN:
      return Convert<bool>(cells, out, ParseBoolean);
    case LogicalTypeId::BIGINT:
      return Convert<int64_t>(
          cells, out, [style = column.numbers](std::string_view cell) { return ParseInteger(cell, style); },
          column.numbers.decimal_mark);
    case LogicalTypeId::FLOAT:
      return Convert<float>(cells, out, number, column.numbers.decimal_mark);
    case LogicalTypeId::DOUBLE:
      return Convert<double>(cells, out, number, column.numbers.decimal_mark);
    case LogicalTypeId::DATE:
      return Convert<int32_t>(cells, out, time_in(kMicrosecondsADay));
    case LogicalTypeId::TIMESTAMP_MS:
      return Convert<int64_t>(cells, out, time_in(1000));
    default:
      return Convert<int64_t>(cells, out, time_in(1));
  }
}

}  // namespace beacon
