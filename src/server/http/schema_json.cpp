#include "server/http/schema_json.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include <map>

namespace beacon::server {
namespace {

using arrow::Type;

Json FieldJson(const arrow::Field& field);

Json FieldsJson(const arrow::FieldVector& fields) {
  Json list = Json::array();
  for (const auto& field : fields) list.push_back(FieldJson(*field));
  return list;
}

const char* UnitName(arrow::TimeUnit::type unit) {
  return std::array{"Second", "Millisecond", "Microsecond", "Nanosecond"}.at(unit);
}

template <typename... Parts>
Json Tagged(const char* name, const Parts&... parts) {
  const Json list = Json::array({Json(parts)...});
  Json tagged;
  tagged[name] = sizeof...(parts) == 1 ? list[0] : list;
  return tagged;
}

Json TypeJson(const arrow::DataType& type) {
  static const std::map<Type::type, const char*> plain{
      {Type::NA, "Null"},       {Type::BOOL, "Boolean"},  {Type::INT8, "Int8"},     {Type::INT16, "Int16"},
      {Type::INT32, "Int32"},   {Type::INT64, "Int64"},   {Type::UINT8, "UInt8"},   {Type::UINT16, "UInt16"},
      {Type::UINT32, "UInt32"}, {Type::UINT64, "UInt64"}, {Type::FLOAT, "Float32"}, {Type::DOUBLE, "Float64"},
      {Type::STRING, "Utf8"},   {Type::BINARY, "Binary"}, {Type::DATE32, "Date32"}};
  switch (type.id()) {
    case Type::TIMESTAMP: {
      const auto& time = static_cast<const arrow::TimestampType&>(type);
      return Tagged("Timestamp", UnitName(time.unit()), time.timezone().empty() ? Json() : Json(time.timezone()));
    }
    case Type::TIME64:
      return Tagged("Time64", UnitName(static_cast<const arrow::TimeType&>(type).unit()));
    case Type::INTERVAL_MONTH_DAY_NANO:
      return Tagged("Interval", "MonthDayNano");
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return Tagged("Decimal128", decimal.precision(), decimal.scale());
    }
    case Type::LIST:
      return Tagged("List", FieldJson(*type.field(0)));
    case Type::FIXED_SIZE_LIST:
      return Tagged("FixedSizeList", FieldJson(*type.field(0)),
                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
    case Type::MAP:
      return Tagged("Map", FieldJson(*type.field(0)), false);
    case Type::STRUCT:
      return Tagged("Struct", FieldsJson(type.fields()));
    case Type::DICTIONARY: {
      const auto& dictionary = static_cast<const arrow::DictionaryType&>(type);
      return Tagged("Dictionary", TypeJson(*dictionary.index_type()), TypeJson(*dictionary.value_type()));
    }
    case Type::EXTENSION:
      return TypeJson(*static_cast<const arrow::ExtensionType&>(type).storage_type());
    default:
      return plain.contains(type.id()) ? plain.at(type.id()) : type.ToString();
  }
}

Json FieldJson(const arrow::Field& field) {
  return {{"name", field.name()},
          {"data_type", TypeJson(*field.type())},
          {"nullable", field.nullable()},
          {"metadata", Json::object()}};
}

}  // namespace

Json SchemaJson(const arrow::Schema& schema) {
  return {{"fields", FieldsJson(schema.fields())}, {"metadata", Json::object()}};
}

}  // namespace beacon::server
