#include "lake/iceberg/bounds.h"

#include <bit>
#include <chrono>

#include "array/codecs/byte_reader.h"
#include "common/text.h"
#include "duckdb/common/types/uuid.hpp"
#include "lake/field.h"
#include "lake/json.h"

namespace beacon::lake::iceberg {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

constexpr int64_t kMicrosecondsAnHour = 3'600'000'000;

int64_t IntegerOf(std::string_view bytes) {
  if (bytes.size() != sizeof(int32_t) && bytes.size() != sizeof(int64_t))
    throw Error("a number has {} bytes", bytes.size());
  const uint64_t bits = LoadLittleEndian(AsBytes(bytes));
  return bytes.size() == sizeof(int32_t) ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

Value DecimalOf(std::string_view bytes, const LogicalType& type) {
  if (bytes.empty() || bytes.size() > sizeof(duckdb::hugeint_t)) throw Error("a decimal has {} bytes", bytes.size());
  std::string wide(sizeof(duckdb::hugeint_t) - bytes.size(), static_cast<uint8_t>(bytes[0]) >= 0x80 ? '\xff' : '\0');
  wide += bytes;
  const duckdb::hugeint_t digits(static_cast<int64_t>(LoadBigEndian(AsBytes(wide).first(8))),
                                 LoadBigEndian(AsBytes(wide).last(8)));
  return Value::DECIMAL(digits, 38, duckdb::DecimalType::GetScale(type)).DefaultCastAs(type);
}

// In microseconds since 1970.
int64_t StartOf(std::string_view unit, int64_t count) {
  if (unit == "hour") return count * kMicrosecondsAnHour;
  const std::chrono::sys_days day =
      unit == "day" ? std::chrono::sys_days(std::chrono::days(count))
                    : std::chrono::sys_days(std::chrono::year(1970) / std::chrono::January / 1 +
                                            std::chrono::months(unit == "year" ? count * 12 : count));
  return day.time_since_epoch().count() * 24 * kMicrosecondsAnHour;
}

Range RangeOfTimes(std::string_view unit, const LogicalType& type, int64_t lower, int64_t upper) {
  const int64_t most =
      std::map<std::string_view, int64_t>{{"year", 9000}, {"month", 108'000}, {"day", 3'300'000}, {"hour", 79'000'000}}
          .at(unit);
  if (!type.IsTemporal() || type == LogicalType::TIMESTAMP_NS || std::max(std::abs(lower), std::abs(upper)) > most)
    return {};
  const auto time = [&](int64_t microseconds) {
    return Value::TIMESTAMP(duckdb::timestamp_t(microseconds)).DefaultCastAs(type);
  };
  // Early releases of Iceberg rounded times before 1970 up.
  return {time(StartOf(unit, lower > 0 ? lower : lower - 1)), time(StartOf(unit, upper + 1) - 1)};
}

}  // namespace

Value ValueOfBytes(std::string_view bytes, const LogicalType& type) {
  const bool is_short = bytes.size() == sizeof(int32_t);
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN:
      return Value::BOOLEAN(bytes.find_first_not_of('\0') != std::string_view::npos);
    case LogicalTypeId::INTEGER:
    case LogicalTypeId::BIGINT:
      return type == LogicalType::BIGINT ? Value::BIGINT(IntegerOf(bytes))
                                         : Value::INTEGER(static_cast<int32_t>(IntegerOf(bytes)));
    case LogicalTypeId::FLOAT:
    case LogicalTypeId::DOUBLE:
      return (is_short ? Value::FLOAT(std::bit_cast<float>(static_cast<int32_t>(IntegerOf(bytes))))
                       : Value::DOUBLE(std::bit_cast<double>(IntegerOf(bytes))))
          .DefaultCastAs(type);
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
    case LogicalTypeId::TIMESTAMP_NS:
      if (is_short) return Value::DATE(duckdb::date_t(static_cast<int32_t>(IntegerOf(bytes)))).DefaultCastAs(type);
      if (type == LogicalType::TIMESTAMP_NS) return Value::TIMESTAMPNS(duckdb::timestamp_ns_t(IntegerOf(bytes)));
      return Value::TIMESTAMP(duckdb::timestamp_t(IntegerOf(bytes))).DefaultCastAs(type);
    case LogicalTypeId::TIME:
      return Value::TIME(duckdb::dtime_t(IntegerOf(bytes)));
    case LogicalTypeId::DECIMAL:
      return DecimalOf(bytes, type);
    case LogicalTypeId::UUID:
      if (bytes.size() == sizeof(duckdb::hugeint_t))
        return Value::UUID(duckdb::BaseUUID::FromBlob(AsBytes(bytes).data()));
      [[fallthrough]];
    default:
      return ValueOfText(bytes, type);
  }
}

Range RangeOfPartitions(std::string_view transform, const LogicalType& type, std::string_view lower,
                        std::string_view upper) {
  const std::vector<std::string_view> words = Split(transform, "[]");
  const int64_t size = words.size() == 2 ? ParseInteger(words[1]) : 0;
  const bool has_size = size > 0 && size <= INT32_MAX;
  if (transform == "year" || transform == "month" || transform == "day" || transform == "hour")
    return RangeOfTimes(transform, type, static_cast<int32_t>(IntegerOf(lower)),
                        static_cast<int32_t>(IntegerOf(upper)));
  if (has_size && words[0] == "bucket")
    return {.min = ValueOfBytes(lower, LogicalType::INTEGER),
            .max = ValueOfBytes(upper, LogicalType::INTEGER),
            .buckets = static_cast<int32_t>(size)};
  const bool is_cut = has_size && words[0] == "truncate";
  // Java orders UUIDs by signed halves.
  if (type == LogicalType::UUID) return {};
  if (transform == "identity" || (is_cut && type == LogicalType::VARCHAR))
    return {ValueOfBytes(lower, type), ValueOfBytes(upper, type)};
  // Near the ends of its type, a truncated integer wraps round.
  const int64_t most = (lower.size() == sizeof(int32_t) ? INT32_MAX : INT64_MAX) - size;
  if (!is_cut || !type.IsIntegral() || IntegerOf(upper) > most) return {};
  return {ValueOfBytes(lower, type), Value::BIGINT(IntegerOf(upper) + size - 1).DefaultCastAs(type)};
}

}  // namespace beacon::lake::iceberg
