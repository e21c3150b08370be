#include "sql/model_time/casts.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/text.h"
#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/common/types/date.hpp"
#include "duckdb/common/types/timestamp.hpp"
#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/function/cast/default_casts.hpp"
#include "sql/model_time.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::string_t;

constexpr std::array kRealTimeTypes = {LogicalTypeId::DATE,          LogicalTypeId::TIMESTAMP,
                                       LogicalTypeId::TIMESTAMP_SEC, LogicalTypeId::TIMESTAMP_MS,
                                       LogicalTypeId::TIMESTAMP_NS,  LogicalTypeId::TIMESTAMP_TZ};

// Comparisons need no implicit cast, since DuckDB prefers a named type to any other.
constexpr int64_t kExplicitOnly = -1;

// Reads a number of at most `digits` digits, after `separator`.
std::optional<int> TakeNumber(std::string_view& text, std::string_view separator, size_t digits) {
  if (!text.starts_with(separator)) return std::nullopt;
  text.remove_prefix(separator.size());
  unsigned number = 0;
  const std::string_view field = text.substr(0, digits);
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

// Reads what follows a date. An offset from UTC is refused, since without the calendar it cannot be carried over.
std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != ' ' && text[0] != 'T') return std::nullopt;
  const std::string on_first_day = "1970-01-01" + std::string(text);
  const auto parse = [&](bool use_offset) -> int64_t {
    duckdb::timestamp_t time{};
    bool has_offset = false;
    string_t zone(nullptr, 0);
    const auto result = duckdb::Timestamp::TryConvertTimestampTZ(on_first_day.data(), on_first_day.size(), time,
                                                                 use_offset, has_offset, zone);
    return result == duckdb::TimestampCastResult::SUCCESS && (zone.Empty() || zone == string_t("UTC")) ? time.value
                                                                                                       : -1;
  };
  const int64_t microsecond = parse(false);
  if (microsecond < 0 || microsecond >= duckdb::Interval::MICROS_PER_DAY || microsecond != parse(true))
    return std::nullopt;
  return microsecond;
}

bool TextToModelTime(duckdb::Vector& source, duckdb::Vector& result, idx_t count, duckdb::CastParameters& parameters) {
  bool all_converted = true;
  duckdb::UnaryExecutor::ExecuteWithNulls<string_t, string_t>(
      source, result, count, [&](string_t text, duckdb::ValidityMask& validity, idx_t row) {
        if (const auto label = ParseModelTime({text.GetData(), text.GetSize()})) {
          return duckdb::StringVector::AddStringOrBlob(result, FormatModelTime(*label));
        }
        duckdb::HandleCastError::AssignError(
            std::format("'{}' is not a MODEL_TIMESTAMP: expected YYYY-MM-DD[ hh:mm:ss] in UTC", text.GetString()),
            parameters);
        validity.SetInvalid(row);
        all_converted = false;
        return string_t();
      });
  return all_converted;
}

// A real date becomes the model date with the same label.
bool RealToModelTime(duckdb::Vector& source, duckdb::Vector& result, idx_t count, duckdb::CastParameters& parameters) {
  duckdb::Vector text(LogicalType::VARCHAR, count);
  duckdb::VectorOperations::DefaultCast(source, text, count);
  return TextToModelTime(text, result, count, parameters);
}

}  // namespace

std::optional<DateLabel> ParseModelTime(std::string_view text) {
  constexpr int kLeapYear = 2000;
  constexpr int kDaysInEveryModelMonth = 30;
  text = Trim(text);
  const std::optional<int> year = TakeNumber(text, "", 4);
  const std::optional<int> month = TakeNumber(text, "-", 2);
  const std::optional<int> day = TakeNumber(text, "-", 2);
  if (!year || !month || !day || *month < 1 || *month > 12 || *day < 1) return std::nullopt;
  if (*day > std::max(kDaysInEveryModelMonth, duckdb::Date::MonthDays(kLeapYear, *month))) return std::nullopt;
  const std::optional<int64_t> microsecond = ParseTimeOfDay(text);
  if (!microsecond) return std::nullopt;
  return DateLabel{.year = *year, .month = *month, .day = *day, .microsecond = *microsecond};
}

void RegisterModelTimeCasts(duckdb::ExtensionLoader& loader) {
  const LogicalType model_time = ModelTimeType();
  loader.RegisterCastFunction(model_time, LogicalType::VARCHAR, duckdb::DefaultCasts::ReinterpretCast, kExplicitOnly);
  loader.RegisterCastFunction(LogicalType::VARCHAR, model_time, TextToModelTime, kExplicitOnly);
  for (const LogicalTypeId real : kRealTimeTypes) {
    loader.RegisterCastFunction(real, model_time, RealToModelTime, kExplicitOnly);
  }
}

void RouteModelTimeCast(duckdb::ClientContext& context, duckdb::BoundCastExpression& cast) {
  using duckdb::BoundCastExpression;
  const auto is_model_time = [](const LogicalType& type) {
    return type.id() == LogicalTypeId::BLOB && type == ModelTimeType();
  };
  if (is_model_time(cast.return_type)) {
    // IN (subquery) looks only among DuckDB's own casts.
    duckdb::GetCastFunctionInput input(context);
    input.query_location = cast.GetQueryLocation();
    cast.bound_cast =
        duckdb::CastFunctionSet::Get(context).GetCastFunction(cast.source_type(), cast.return_type, input);
  }
  if (!is_model_time(cast.source_type())) return;
  if (std::ranges::find(kRealTimeTypes, cast.return_type.id()) == kRealTimeTypes.end()) return;
  auto text = BoundCastExpression::AddCastToType(context, std::move(cast.child), LogicalType::VARCHAR);
  const auto routed = BoundCastExpression::AddCastToType(context, std::move(text), cast.return_type, cast.try_cast);
  cast.child = std::move(routed->Cast<BoundCastExpression>().child);
  cast.bound_cast = std::move(routed->Cast<BoundCastExpression>().bound_cast);
}

}  // namespace beacon
