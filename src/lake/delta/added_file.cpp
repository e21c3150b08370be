#include "lake/delta/added_file.h"

#include "common/error.h"
#include "common/text.h"
#include "lake/json.h"

namespace beacon::lake::delta {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

constexpr size_t kUuidCharacters = 20;

std::string DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos)
    throw Error("its deletion vector is not in Z85");
  std::string bytes;
  for (size_t start = 0; start < text.size(); start += 5) {
    // Spark pads the last word with zeros. Writers in Rust put a '#' before it for each byte that it lacks.
    const std::string_view digits = text.substr(start, 5);
    const size_t missing = std::min<size_t>(digits.find_first_not_of('#'), 4);
    uint32_t word = 0;
    for (const char digit : digits.substr(missing)) word = (word * 85) + static_cast<uint32_t>(kDigits.find(digit));
    for (size_t left = 4 - missing; left > 0; --left) bytes += static_cast<char>(word >> (8 * (left - 1)));
  }
  return bytes;
}

// A folder, and then a UUID.
std::string VectorFileOf(std::string_view text) {
  if (text.size() < kUuidCharacters) throw Error("the name of its deletion vector is too short");
  std::string uuid;
  for (const char byte : DecodeZ85(text.substr(text.size() - kUuidCharacters)))
    uuid += std::format("{:02x}", static_cast<uint8_t>(byte));
  for (const size_t position : {20, 16, 12, 8}) uuid.insert(position, "-");
  return JoinPath(std::string(text.substr(0, text.size() - kUuidCharacters)),
                  std::format("deletion_vector_{}.bin", uuid));
}

// Times are cut to milliseconds.
Value Bound(Json given, const LogicalType& type, int64_t microseconds) {
  if (!given) return Value();
  Value value = ValueOfText(given.Text(), type);
  if (type != LogicalType::TIMESTAMP && type != LogicalType::TIMESTAMP_TZ) return value;
  const int64_t time = value.GetValueUnsafe<int64_t>();
  if (!duckdb::Timestamp::IsFinite(duckdb::timestamp_t(time))) return Value();
  return Value::TIMESTAMP(duckdb::timestamp_t(time + microseconds)).DefaultCastAs(type);
}

}  // namespace

std::optional<Value> AddedFile::PartitionValue(size_t column) const {
  if (std::ranges::count(table_.partition_columns, column) == 0) return std::nullopt;
  const Field& field = table_.fields[column];
  for (const FileAction::PartitionValue& value : action_.partition_values) {
    const std::string_view name = value.first;
    const std::string_view text = value.second;
    if (text.empty() || (name != field.stored_names[0] && AsciiLower(name) != AsciiLower(field.stored_names[0])))
      continue;
    return WithErrorContext([&] { return std::format("{}: its partition '{}'", Path(), field.name); },
                            [&] { return ValueOfText(text, field.type); });
  }
  return Value(field.type);
}

// Statistics only save time, so those that cannot be understood are passed over.
Range AddedFile::RangeOf(const Field& field) const try {
  if (action_.statistics.empty() || field.type.IsNested()) return {};
  const JsonText text(action_.statistics);
  const Json statistics = text.root();
  const std::string& name = field.stored_names[0];
  const int64_t nulls = statistics["nullCount"][name].IntegerOr(-1);
  Range range{.may_have_null = nulls != 0,
              .may_have_value = nulls <= 0 || nulls != statistics["numRecords"].IntegerOr(-1)};
  // A FLOAT's digits are not those of the DOUBLE that it has become, and some writers put a decimal through a double.
  const bool is_inexact = (field.type == LogicalType::DOUBLE && table_.may_have_widened()) ||
                          (field.type.id() == LogicalTypeId::DECIMAL && duckdb::DecimalType::GetWidth(field.type) > 15);
  if (is_inexact || field.type == LogicalType::BLOB) return range;
  range.min = Bound(statistics["minValues"][name], field.type, -1000);
  range.max = Bound(statistics["maxValues"][name], field.type, 1000);
  return range;
} catch (const Error&) {
  return {};
}

bool AddedFile::MayPass(size_t column, const duckdb::TableFilter& filter) const {
  const std::optional<Value> constant = PartitionValue(column);
  return (constant ? Range::Of(*constant) : RangeOf(table_.fields[column])).MayPass(filter);
}

Deletes AddedFile::ReadDeletes(duckdb::ClientContext& /*context*/) const {
  Deletes deletes;
  if (action_.vector == nullptr) return deletes;
  const VectorPlace& place = *action_.vector;
  if (place.storage == "i") {
    deletes.positions = DecodeDeletionVector(AsBytes(DecodeZ85(place.text)));
  } else if (place.storage == "u" || place.storage == "p") {
    const std::string file = place.storage == "u" ? JoinPath(table_.root, VectorFileOf(place.text))
                                                  : PathOf(table_, table_.root, place.text);
    // The first byte is the file's version.
    deletes.positions = ReadDeletionVector(*table_.store, file, std::max<int64_t>(place.offset, 1));
  } else {
    throw Error("its deletion vector has the unknown storage type '{}'", place.storage);
  }
  if (std::cmp_not_equal(deletes.positions.cardinality(), place.count))
    throw Error("its deletion vector has {} rows, but the log says {}", deletes.positions.cardinality(), place.count);
  return deletes;
}

}  // namespace beacon::lake::delta
