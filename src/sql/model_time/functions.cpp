#include "sql/model_time/functions.h"

#include <array>

#include "duckdb/common/enums/date_part_specifier.hpp"
#include "duckdb/common/types/date.hpp"
#include "duckdb/common/vector_operations/binary_executor.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "sql/bound_expression.h"
#include "sql/model_time.h"
#include "sql/model_time/casts.h"

namespace beacon {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::Interval;
using duckdb::LogicalType;
using duckdb::ScalarFunction;
using duckdb::string_t;
using duckdb::Vector;
using Part = duckdb::DatePartSpecifier;

// An optimizer rule takes any function named date_trunc for DuckDB's own, so ours runs under this name.
constexpr const char* kTruncateName = "model_date_trunc";

DateLabel LabelOf(string_t value) {
  const std::optional<DateLabel> label = ParseModelTime({value.GetData(), value.GetSize()});
  if (!label) throw duckdb::InvalidInputException("a MODEL_TIMESTAMP does not hold a date");
  return *label;
}

[[noreturn]] void RefusePart(const std::string& part) {
  throw duckdb::InvalidInputException("'%s' is not defined for MODEL_TIMESTAMP, whose calendar is not the real one",
                                      part);
}

std::optional<int64_t> Extract(Part part, const DateLabel& label) {
  switch (part) {
    case Part::DECADE:
      return label.year / 10;
    case Part::YEAR:
      return label.year;
    case Part::QUARTER:
      return (label.month + 2) / 3;
    case Part::MONTH:
      return label.month;
    case Part::DAY:
      return label.day;
    case Part::HOUR:
      return label.microsecond / Interval::MICROS_PER_HOUR;
    case Part::MINUTE:
      return label.microsecond / Interval::MICROS_PER_MINUTE % 60;
    case Part::SECOND:
      return label.microsecond / Interval::MICROS_PER_SEC % 60;
    case Part::MILLISECONDS:
      return label.microsecond % Interval::MICROS_PER_MINUTE / Interval::MICROS_PER_MSEC;
    case Part::MICROSECONDS:
      return label.microsecond % Interval::MICROS_PER_MINUTE;
    default:
      return std::nullopt;
  }
}

std::optional<DateLabel> Truncate(Part part, DateLabel label) {
  const auto to_multiple_of = [&](int64_t microseconds) {
    label.microsecond -= label.microsecond % microseconds;
    return label;
  };
  switch (part) {
    case Part::DECADE:
      return DateLabel{.year = label.year / 10 * 10};
    case Part::YEAR:
      return DateLabel{.year = label.year};
    case Part::QUARTER:
      return DateLabel{.year = label.year, .month = ((label.month - 1) / 3 * 3) + 1};
    case Part::MONTH:
      return DateLabel{.year = label.year, .month = label.month};
    case Part::DAY:
      return to_multiple_of(Interval::MICROS_PER_DAY);
    case Part::HOUR:
      return to_multiple_of(Interval::MICROS_PER_HOUR);
    case Part::MINUTE:
      return to_multiple_of(Interval::MICROS_PER_MINUTE);
    case Part::SECOND:
      return to_multiple_of(Interval::MICROS_PER_SEC);
    case Part::MILLISECONDS:
      return to_multiple_of(Interval::MICROS_PER_MSEC);
    case Part::MICROSECONDS:
      return label;
    default:
      return std::nullopt;
  }
}

std::string FormatField(char specifier, const DateLabel& label) {
  const auto padded = [&](Part part, int digits) { return std::format("{:0{}}", *Extract(part, label), digits); };
  switch (specifier) {
    case 'Y':
      return padded(Part::YEAR, 4);
    case 'y':
      return std::format("{:02}", label.year % 100);
    case 'm':
      return padded(Part::MONTH, 2);
    case 'b':
      return duckdb::Date::MONTH_NAMES_ABBREVIATED[label.month - 1].GetString();
    case 'B':
      return duckdb::Date::MONTH_NAMES[label.month - 1].GetString();
    case 'd':
      return padded(Part::DAY, 2);
    case 'H':
      return padded(Part::HOUR, 2);
    case 'M':
      return padded(Part::MINUTE, 2);
    case 'S':
      return padded(Part::SECOND, 2);
    case 'f':
      return std::format("{:06}", label.microsecond % Interval::MICROS_PER_SEC);
    case '%':
      return "%";
    default:
      throw duckdb::InvalidInputException("strftime of a MODEL_TIMESTAMP takes only %Y %y %m %b %B %d %H %M %S %f %%");
  }
}

void PartByName(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::BinaryExecutor::Execute<string_t, string_t, int64_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [](string_t part, string_t value) {
        const std::optional<int64_t> number = Extract(duckdb::GetDatePartSpecifier(part.GetString()), LabelOf(value));
        if (!number) RefusePart(part.GetString());
        return *number;
      });
}

void TruncateByName(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::BinaryExecutor::Execute<string_t, string_t, string_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [&](string_t part, string_t value) {
        const std::optional<DateLabel> label = Truncate(duckdb::GetDatePartSpecifier(part.GetString()), LabelOf(value));
        if (!label) RefusePart(part.GetString());
        return duckdb::StringVector::AddStringOrBlob(result, FormatModelTime(*label));
      });
}

void Format(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::BinaryExecutor::Execute<string_t, string_t, string_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [&](string_t value, string_t format_value) {
        const DateLabel label = LabelOf(value);
        const std::string format = format_value.GetString();
        std::string text;
        for (size_t i = 0; i < format.size(); ++i) {
          text += format[i] == '%' ? FormatField(format[++i], label) : format.substr(i, 1);
        }
        return duckdb::StringVector::AddString(result, text);
      });
}

// Refuses a constant part at once. Past that the call cannot fail, so DuckDB runs it once for each distinct time.
duckdb::unique_ptr<duckdb::FunctionData> CheckPart(duckdb::ClientContext& context, ScalarFunction& function,
                                                   duckdb::vector<ExpressionPointer>& arguments) {
  if (!arguments[0]->IsFoldable()) {
    function.SetFallible();
    return nullptr;
  }
  const duckdb::Value part = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[0]);
  if (!part.IsNull() && !Extract(duckdb::GetDatePartSpecifier(part.ToString()), {})) RefusePart(part.ToString());
  return nullptr;
}

ScalarFunction PartFunction(const char* name) {
  return {name,
          {ModelTimeType()},
          LogicalType::BIGINT,
          [part = duckdb::GetDatePartSpecifier(name)](DataChunk& arguments, ExpressionState&, Vector& result) {
            duckdb::UnaryExecutor::Execute<string_t, int64_t>(
                arguments.data[0], result, arguments.size(),
                [&](string_t value) { return *Extract(part, LabelOf(value)); });
          }};
}

}  // namespace

void RegisterModelTimeFunctions(duckdb::ExtensionLoader& loader) {
  const LogicalType model_time = ModelTimeType();
  for (const char* name : {"decade", "year", "quarter", "month", "day", "dayofmonth", "hour", "minute", "second",
                           "millisecond", "microsecond"}) {
    loader.AddFunctionOverload(PartFunction(name));
  }
  for (const char* name : {"date_part", "datepart"}) {
    loader.AddFunctionOverload(
        ScalarFunction(name, {LogicalType::VARCHAR, model_time}, LogicalType::BIGINT, PartByName, CheckPart));
  }

  ScalarFunction truncate(kTruncateName, {LogicalType::VARCHAR, model_time}, model_time, TruncateByName, CheckPart);
  loader.RegisterFunction(truncate);
  truncate.SetBindExpressionCallback([](duckdb::FunctionBindExpressionInput& call) {
    return BindCall(call.context, kTruncateName, std::move(call.children));
  });
  for (const char* name : {"date_trunc", "datetrunc"}) {
    truncate.name = name;
    loader.AddFunctionOverload(truncate);
  }

  ScalarFunction format("strftime", {model_time, LogicalType::VARCHAR}, LogicalType::VARCHAR, Format);
  format.SetFallible();
  loader.AddFunctionOverload(format);
}

}  // namespace beacon
