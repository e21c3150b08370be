#include <map>

#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/common/operator/subtract.hpp"
#include "duckdb/common/types/date.hpp"
#include "duckdb/common/types/timestamp.hpp"
#include "duckdb/common/vector_operations/binary_executor.hpp"
#include "duckdb/common/vector_operations/ternary_executor.hpp"
#include "sql/dialect/chrono_format.h"
#include "sql/dialect/dialect.h"

namespace beacon {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::Interval;
using duckdb::interval_t;
using duckdb::LogicalType;
using duckdb::ScalarFunction;
using duckdb::string_t;
using duckdb::Timestamp;
using duckdb::timestamp_t;
using duckdb::Vector;

int64_t FloorToMultiple(int64_t number, int64_t step) {
  const int64_t excess = number % step;
  return duckdb::SubtractOperatorOverflowCheck::Operation<int64_t, int64_t, int64_t>(
      number, excess < 0 ? excess + step : excess);
}

int64_t MonthNumber(timestamp_t time) {
  const duckdb::date_t date = Timestamp::GetDate(time);
  return (int64_t{duckdb::Date::ExtractYear(date)} * 12) + duckdb::Date::ExtractMonth(date);
}

timestamp_t Bin(interval_t stride, timestamp_t time, timestamp_t origin) {
  const int64_t microseconds = Interval::GetMicro({.months = 0, .days = stride.days, .micros = stride.micros});
  if (stride.months < 0 || microseconds < 0 || (stride.months > 0) == (microseconds > 0)) {
    throw duckdb::InvalidInputException(
        "the stride of date_bin must be positive, and either whole months or without months");
  }
  if (!Timestamp::IsFinite(origin)) throw duckdb::InvalidInputException("the origin of date_bin must be finite");
  if (!Timestamp::IsFinite(time)) return time;
  if (stride.months == 0) {
    const auto elapsed =
        duckdb::SubtractOperatorOverflowCheck::Operation<int64_t, int64_t, int64_t>(time.value, origin.value);
    return Interval::Add(origin, Interval::FromMicro(FloorToMultiple(elapsed, microseconds)));
  }
  const auto after_origin = [&](int64_t months) {
    return Interval::Add(origin, {.months = duckdb::Cast::Operation<int64_t, int32_t>(months), .days = 0, .micros = 0});
  };
  const int64_t months = FloorToMultiple(MonthNumber(time) - MonthNumber(origin), stride.months);
  return after_origin(months) <= time ? after_origin(months) : after_origin(months - stride.months);
}

void DateBin(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  Vector epoch(duckdb::Value::TIMESTAMP(timestamp_t(0)));
  duckdb::TernaryExecutor::Execute<interval_t, timestamp_t, timestamp_t, timestamp_t>(
      arguments.data[0], arguments.data[1], arguments.ColumnCount() > 2 ? arguments.data[2] : epoch, result,
      arguments.size(), Bin);
}

void ToChar(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::BinaryExecutor::Execute<timestamp_t, string_t, string_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [&](timestamp_t time, string_t format) {
        return duckdb::StringVector::AddString(result, FormatChrono(time, {format.GetData(), format.GetSize()}));
      });
}

// Unlike a cast, applies an offset from UTC.
timestamp_t ParseTimestamp(string_t text) { return Timestamp::FromCString(text.GetData(), text.GetSize(), true); }

// to_timestamp(text, format...) takes the first format that fits.
void TextToTimestamp(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  if (arguments.ColumnCount() == 1) {
    duckdb::UnaryExecutor::Execute<string_t, timestamp_t>(arguments.data[0], result, arguments.size(), ParseTimestamp);
    return;
  }
  const bool is_constant = arguments.AllConstant();
  const auto columns = arguments.ToUnifiedFormat();
  const auto text_at = [&](size_t column, size_t row) -> std::optional<string_t> {
    const size_t index = columns[column].sel->get_index(row);
    if (!columns[column].validity.RowIsValid(index)) return std::nullopt;
    return duckdb::UnifiedVectorFormat::GetData<string_t>(columns[column])[index];
  };
  std::map<string_t, ChronoParser> parsers;
  for (size_t row = 0; row < arguments.size(); ++row) {
    const std::optional<string_t> text = text_at(0, row);
    std::optional<timestamp_t> time;
    for (size_t column = 1; text && !time && column < arguments.ColumnCount(); ++column) {
      const std::optional<string_t> format = text_at(column, row);
      if (!format) continue;
      time = parsers.try_emplace(*format, std::string_view(format->GetData(), format->GetSize()))
                 .first->second.Parse(*text);
    }
    if (text && !time)
      throw duckdb::InvalidInputException("'%s' has none of the given time formats", text->GetString());
    duckdb::FlatVector::GetData<timestamp_t>(result)[row] = time.value_or(timestamp_t(0));
    duckdb::FlatVector::SetNull(result, row, !time);
  }
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

ScalarFunction Fallible(ScalarFunction function) {
  function.SetFallible();
  return function;
}

}  // namespace

void RegisterTimeFunctions(duckdb::ExtensionLoader& loader) {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType timestamp = LogicalType::TIMESTAMP;
  duckdb::ScalarFunctionSet date_bin("date_bin");
  duckdb::ScalarFunctionSet to_char("to_char");
  for (const LogicalType& time : {timestamp, LogicalType(LogicalType::TIMESTAMP_TZ)}) {
    date_bin.AddFunction(Fallible({{LogicalType::INTERVAL, time}, time, DateBin}));
    date_bin.AddFunction(Fallible({{LogicalType::INTERVAL, time, time}, time, DateBin}));
    to_char.AddFunction(Fallible({{time, text}, text, ToChar}));
  }
  loader.RegisterFunction(std::move(date_bin));
  loader.RegisterFunction(std::move(to_char));

  ScalarFunction parse = Fallible({"to_timestamp", {text}, timestamp, TextToTimestamp});
  parse.varargs = text;
  loader.AddFunctionOverload(std::move(parse));
  loader.AddFunctionOverload(ScalarFunction("to_timestamp", {timestamp}, timestamp, ScalarFunction::NopFunction));
}

}  // namespace beacon
