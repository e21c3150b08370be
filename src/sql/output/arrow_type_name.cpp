#include "sql/output/arrow_type_name.h"

#include <format>
#include <map>

#include "common/text.h"
#include "sql/model_time.h"

namespace beacon {

std::string ArrowTypeName(const duckdb::LogicalType& type) {
  using Id = duckdb::LogicalTypeId;
  static const std::map<Id, std::string_view> plain{{Id::SQLNULL, "Null"},
                                                    {Id::BOOLEAN, "Boolean"},
                                                    {Id::TINYINT, "Int8"},
                                                    {Id::SMALLINT, "Int16"},
                                                    {Id::INTEGER, "Int32"},
                                                    {Id::BIGINT, "Int64"},
                                                    {Id::UTINYINT, "UInt8"},
                                                    {Id::USMALLINT, "UInt16"},
                                                    {Id::UINTEGER, "UInt32"},
                                                    {Id::UBIGINT, "UInt64"},
                                                    {Id::HUGEINT, "Decimal128(38, 0)"},
                                                    {Id::FLOAT, "Float32"},
                                                    {Id::DOUBLE, "Float64"},
                                                    {Id::DATE, "Date32"},
                                                    {Id::TIME, "Time64(µs)"},
                                                    {Id::TIME_TZ, "Time64(µs)"},
                                                    {Id::TIME_NS, "Time64(ns)"},
                                                    {Id::TIMESTAMP_SEC, "Timestamp(s)"},
                                                    {Id::TIMESTAMP_MS, "Timestamp(ms)"},
                                                    {Id::TIMESTAMP, "Timestamp(µs)"},
                                                    {Id::TIMESTAMP_NS, "Timestamp(ns)"},
                                                    {Id::TIMESTAMP_TZ, "Timestamp(µs, \"UTC\")"},
                                                    {Id::INTERVAL, "Interval(MonthDayNano)"},
                                                    {Id::BLOB, "Binary"},
                                                    {Id::GEOMETRY, "geoarrow.wkb"}};
  switch (type.id()) {
    case Id::DECIMAL:
      return std::format("Decimal128({}, {})", duckdb::DecimalType::GetWidth(type),
                         duckdb::DecimalType::GetScale(type));
    case Id::LIST:
      return std::format("List({})", ArrowTypeName(duckdb::ListType::GetChildType(type)));
    case Id::ARRAY:
      return std::format("FixedSizeList({} x {})", duckdb::ArrayType::GetSize(type),
                         ArrowTypeName(duckdb::ArrayType::GetChildType(type)));
    case Id::MAP:
      return std::format("Map({}, {})", ArrowTypeName(duckdb::MapType::KeyType(type)),
                         ArrowTypeName(duckdb::MapType::ValueType(type)));
    case Id::STRUCT: {
      std::vector<std::string> fields;
      for (const auto& [name, field] : duckdb::StructType::GetChildTypes(type))
        fields.push_back(std::format("{}: {}", Quoted(name, '"'), ArrowTypeName(field)));
      return std::format("Struct({})", Join(fields, ", "));
    }
    default:
      return std::string(plain.contains(type.id()) && type != ModelTimeType() ? plain.at(type.id()) : "Utf8");
  }
}

}  // namespace beacon
