#include "lake/delta/commit.h"

#include <chrono>

#include "common/error.h"
#include "common/local_file.h"
#include "common/text.h"
#include "lake/json.h"
#include "sql/fresh_store.h"
#include "storage/url.h"

namespace beacon::lake::delta {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

// Empty if it is not to be recorded.
std::string BoundJson(const std::string& text, const LogicalType& type, bool is_max) {
  if (type.IsNumeric()) return text.find_first_not_of("0123456789+-.e") == std::string::npos ? text : "";
  if (type == LogicalType::VARCHAR) return IsValidUtf8(text) ? JsonQuoted(text) : "";
  // Other readers know only years of four digits.
  if (!type.IsTemporal() || text.find('-') != 4 || text.find('(') != std::string::npos) return "";
  if (type == LogicalType::DATE) return JsonQuoted(text);
  const std::chrono::sys_time<std::chrono::microseconds> time{
      std::chrono::microseconds(ValueOfText(text, type).GetValueUnsafe<int64_t>())};
  const auto rounded =
      is_max ? std::chrono::ceil<std::chrono::milliseconds>(time) : std::chrono::floor<std::chrono::milliseconds>(time);
  const std::string spelled = std::format("{:%FT%T}{}", rounded, type == LogicalType::TIMESTAMP_TZ ? "Z" : "");
  return spelled[4] == '-' ? JsonQuoted(spelled) : "";
}

std::string StatisticsJson(const Table& table, const duckdb::CopyFunctionFileStatistics& written) {
  std::map<std::string, std::vector<std::string>> members;
  for (const Field& field : table.fields) {
    const auto column = written.column_statistics.find(Quoted(field.name, '"'));
    if (column == written.column_statistics.end() || field.type.IsNested()) continue;
    const bool has_nan = column->second.contains("has_nan") && column->second.at("has_nan").GetValue<bool>();
    for (const auto& [key, value] : column->second) {
      std::string json = key == "null_count" ? value.ToString() : "";
      if ((key == "min" || key == "max") && !has_nan) json = BoundJson(value.ToString(), field.type, key == "max");
      if (!json.empty()) members[key].push_back(JsonQuoted(field.name) + ':' + json);
    }
  }
  return std::format(R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})",
                     written.row_count, Join(members["min"], ","), Join(members["max"], ","),
                     Join(members["null_count"], ","));
}

std::string CommitJson(const Table& table, std::span<const WrittenFile> files, const std::string& transaction) {
  const auto now =
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
  std::string text = std::format(
      R"({{"commitInfo":{{"timestamp":{},"operation":"WRITE","operationParameters":{{"mode":"Append"}},"isBlindAppend":true,"engineInfo":"Beacon","txnId":"{}"}}}})"
      "\n",
      now, transaction);
  for (const WrittenFile& file : files) {
    std::vector<std::string> partitions;
    partitions.reserve(file.partition_values.size());
    for (const std::optional<std::string>& value : file.partition_values)
      partitions.push_back(JsonQuoted(table.fields[table.partition_columns[partitions.size()]].name) + ':' +
                           (value ? JsonQuoted(*value) : "null"));
    text += std::format(
        R"({{"add":{{"path":"{}","partitionValues":{{{}}},"size":{},"modificationTime":{},"dataChange":true,"stats":{}}}}})"
        "\n",
        PercentEncoded(file.path, "/="), Join(partitions, ","), file.statistics.file_size_bytes, now,
        JsonQuoted(StatisticsJson(table, file.statistics)));
  }
  return text;
}

}  // namespace

std::optional<std::string> PartitionText(const Value& value, const Field& field) {
  if (value.IsNull()) return std::nullopt;
  const LogicalType& type = field.type;
  std::string text = type == LogicalType::BLOB ? duckdb::StringValue::Get(value) : value.ToString();
  if (type == LogicalType::TIMESTAMP_TZ || type == LogicalType::TIMESTAMP) {
    const std::chrono::sys_time<std::chrono::microseconds> time{
        std::chrono::microseconds(value.GetValueUnsafe<int64_t>())};
    text = type == LogicalType::TIMESTAMP ? std::format("{:%F %T}", time) : std::format("{:%FT%T}Z", time);
  }
  static const std::map<std::string, std::string> as_in_java{
      {"nan", "NaN"}, {"-nan", "NaN"}, {"inf", "Infinity"}, {"-inf", "-Infinity"}};
  if (type.IsFloating() && as_in_java.contains(text)) return as_in_java.at(text);
  if (text.empty())
    throw Error("the partition column '{}' cannot hold empty text, which Delta reads as NULL", field.name);
  if (!IsValidUtf8(text) ||
      (type.IsTemporal() && (text.find('-') != 4 || ValueOfText(text, type) != value || text.ends_with(')'))))
    throw Error("the partition column '{}' cannot hold {}", field.name, value.ToString());
  return text;
}

void CommitAppend(duckdb::ClientContext& context, const Table& table, std::span<const WrittenFile> files) {
  std::string transaction = RandomName();
  for (const size_t position : {20, 16, 12, 8}) transaction.insert(position, "-");
  const std::string text = CommitJson(table, files, transaction);
  for (int64_t version = table.state().version + 1;; ++version) {
    if (context.interrupted) throw duckdb::InterruptException();
    const std::string path = Log::CommitPath(table.root, version);
    const std::unique_ptr<Draft> draft = table.store->Create(path);
    WithErrorContext([&] { return std::string_view(path); }, [&] { WriteNewFile(draft->local_path(), AsBytes(text)); });
    if (draft->Publish(IfPresent::kKeep)) return;
    Actions winner;
    context.registered_state->Get<FreshStore>(FreshStore::kKey)->use([&](const Store& store) {
      winner = Actions::OfJson(store, NeedFile(store, path));
    });
    // A request whose answer was lost is sent again, and then finds its own file.
    if (winner.transaction == transaction) return;
    if (winner.metadata || winner.protocol)
      throw Error("{}: its schema or its settings changed during the INSERT, which has added nothing", table.root);
  }
}

}  // namespace beacon::lake::delta
