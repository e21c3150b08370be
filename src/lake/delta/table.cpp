#include "lake/delta/table.h"

#include "common/error.h"
#include "common/text.h"
#include "lake/delta/added_file.h"
#include "lake/json.h"

namespace beacon::lake::delta {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

constexpr int64_t kReaderVersion = 3;
constexpr int64_t kWriterVersion = 7;
constexpr uint64_t kBytesARow = 20;  // Only for the planner.

// A column of variants is refused by its type.
const std::set<std::string>& ReaderFeatures() {
  static const std::set<std::string> features{"columnMapping",       "deletionVectors",      "timestampNtz",
                                              "typeWidening",        "typeWidening-preview", "v2Checkpoint",
                                              "vacuumProtocolCheck", "variantType",          "variantType-preview"};
  return features;
}

class SchemaReader {
 public:
  SchemaReader(std::string mapping, std::set<std::string>& properties)
      : mapping_(std::move(mapping)), properties_(properties) {}

  void SetType(Field& field, Json type, size_t depth) {
    if (depth > Field::kDeepest) throw Error("its schema is nested more than {} deep", Field::kDeepest);
    if (type.is_text()) {
      field.type = PlainType(type.Text(), field.name);
      return;
    }
    const std::string_view kind = type.Need("type").Text();
    const auto add = [&](const char* key, const char* may_be_null) {
      Field& part = field.children.emplace_back(field.name);
      part.is_required = may_be_null == nullptr || type[may_be_null].TextOr("") == "false";
      SetType(part, type.Need(key), depth + 1);
    };
    if (kind == "array") {
      add("elementType", "containsNull");
      field.Nest(LogicalTypeId::LIST);
    } else if (kind == "map") {
      add("keyType", nullptr);
      add("valueType", "valueContainsNull");
      field.Nest(LogicalTypeId::MAP);
    } else if (kind == "udt") {
      SetType(field, type.Need("sqlType"), depth + 1);
    } else {
      for (const Json member : type.Need("fields").Items()) field.children.push_back(MemberOf(member, depth + 1));
      field.Nest(LogicalTypeId::STRUCT);
    }
  }

 private:
  static LogicalType PlainType(std::string_view name, const std::string& column) {
    static const std::map<std::string_view, LogicalType> types{{"string", LogicalType::VARCHAR},
                                                               {"long", LogicalType::BIGINT},
                                                               {"integer", LogicalType::INTEGER},
                                                               {"short", LogicalType::SMALLINT},
                                                               {"byte", LogicalType::TINYINT},
                                                               {"float", LogicalType::FLOAT},
                                                               {"double", LogicalType::DOUBLE},
                                                               {"boolean", LogicalType::BOOLEAN},
                                                               {"binary", LogicalType::BLOB},
                                                               {"date", LogicalType::DATE},
                                                               {"timestamp", LogicalType::TIMESTAMP_TZ},
                                                               {"timestamp_ntz", LogicalType::TIMESTAMP},
                                                               {"void", LogicalType::INTEGER}};
    if (types.contains(name)) return types.at(name);
    if (const std::optional<LogicalType> decimal = DecimalNamed(name)) return *decimal;
    throw Error("'{}' has the type {}, which is not supported", column, name);
  }

  Field MemberOf(Json member, size_t depth) {
    Field field{std::string(member.Need("name").Text())};
    const Json metadata = member["metadata"];
    for (const auto& [key, value] : metadata.Members()) properties_.emplace(key);
    field.stored_names = {mapping_.empty() ? field.name
                                           : std::string(metadata.Need("delta.columnMapping.physicalName").Text())};
    if (mapping_ == "id") field.id = static_cast<int32_t>(metadata.Need("delta.columnMapping.id").Integer());
    field.is_required = member["nullable"].TextOr("") == "false";
    SetType(field, member.Need("type"), depth);
    return field;
  }

  std::string mapping_;
  std::set<std::string>& properties_;
};

int64_t VersionOf(const Log& log, const Value& when) {
  if (when.IsNull()) return log.latest();
  const std::string text = when.ToString();
  if (when.type().IsIntegral() ||
      (when.type() == LogicalType::VARCHAR && text.find_first_not_of("0123456789") == std::string::npos))
    return ParseInteger(text);
  Value time;
  std::string error;
  if (when.type().IsNumeric() || !Value(text).DefaultTryCastAs(LogicalType::TIMESTAMP_TZ, time, &error))
    throw Error("'{}' is neither a version nor a time such as 2026-01-01T00:00:00Z", text);
  return log.VersionAt(time.GetValueUnsafe<int64_t>() / 1000);
}

// Empty for none.
std::string MappingOf(const State& state) {
  std::string mode = AsciiLower(state.metadata.Setting("delta.columnMapping.mode"));
  const bool is_on = state.protocol.reader_version == 2 || state.protocol.reader_features.contains("columnMapping");
  if (!is_on || mode.empty() || mode == "none") return "";
  if (mode != "name" && mode != "id") throw Error("the column mapping '{}' is not supported", mode);
  return mode;
}

}  // namespace

Table::Table(duckdb::ClientContext& context, std::shared_ptr<const Store> files, std::string location,
             const Value& when) {
  store = std::move(files);
  root = std::move(location);
  const Log log(context, *this);
  state_ = log.Replay(VersionOf(log, when));
  WithErrorContext(
      [&] { return root; },
      [&] {
        if (state_.protocol.reader_version > kReaderVersion)
          throw Error("it needs a Delta reader of version {}", state_.protocol.reader_version);
        for (const std::string& feature : state_.protocol.reader_features) {
          if (!ReaderFeatures().contains(feature))
            throw Error("it needs the Delta feature '{}', which is not supported", feature);
        }
        if (state_.metadata.format != "parquet")
          throw Error("its data files are {}, not Parquet", state_.metadata.format);
        Field all{"the schema"};
        SchemaReader(MappingOf(state_), column_properties_).SetType(all, JsonText(state_.metadata.schema).root(), 0);
        fields = std::move(all.children);
        if (all.type.id() != LogicalTypeId::STRUCT) throw Error("its schema has no columns");
        for (const std::string& name : state_.metadata.partition_columns) {
          const auto found =
              std::ranges::find(fields, AsciiLower(name), [](const Field& field) { return AsciiLower(field.name); });
          if (found == fields.end() || found->type.IsNested())
            throw Error("it is partitioned by '{}', which is not a plain column", name);
          partition_columns.push_back(found - fields.begin());
        }
      });
  pinned_arguments = {root, Value::BIGINT(state_.version)};
  stores_partition_columns = false;
  needs_ids = MappingOf(state_) == "id";
  file_count = state_.files.size();
  for (const FileAction& file : state_.files) estimated_rows += (static_cast<uint32_t>(file.size) / kBytesARow) + 1;
}

DataFiles Table::Files(duckdb::ClientContext& /*context*/, const ColumnFilters& /*filters*/) const {
  const auto all = std::make_shared<std::vector<AddedFile>>();
  all->reserve(state_.files.size());
  DataFiles files{.owners = {all}};
  files.list.reserve(state_.files.size());
  for (const FileAction& file : state_.files) files.list.push_back(&all->emplace_back(*this, file));
  return files;
}

bool Table::may_have_widened() const { return column_properties_.contains("delta.typeChanges"); }

void Table::CheckCanAppend() const {
  // An append owes these nothing, unless the table uses them as is checked below.
  static const std::set<std::string> harmless{"appendOnly",     "invariants",       "checkConstraints",
                                              "changeDataFeed", "generatedColumns", "identityColumns",
                                              "domainMetadata"};
  const auto refuse = [&](std::string_view feature) {
    throw Error("{}: INSERT does not support the table's {}", root, feature);
  };
  if (state_.protocol.writer_version > kWriterVersion)
    refuse(std::format("writer version {}", state_.protocol.writer_version));
  for (const std::string& feature : state_.protocol.writer_features) {
    if (!harmless.contains(feature) && !ReaderFeatures().contains(feature))
      refuse(std::format("feature '{}'", feature));
  }
  if (!MappingOf(state_).empty()) refuse("column mapping");
  for (const auto& [key, value] : state_.metadata.settings) {
    if (key.starts_with("delta.constraints."))
      refuse(std::format("CHECK constraint '{}'", key.substr(key.rfind('.') + 1)));
  }
  for (const std::string& key : column_properties_) {
    if (key == "delta.invariants") refuse("invariants");
    if (key == "delta.generationExpression") refuse("generated columns");
    if (key.starts_with("delta.identity.")) refuse("identity columns");
    if (key == "__CHAR_VARCHAR_TYPE_STRING") refuse("limits on the length of text");
  }
  if (partition_columns.size() == fields.size()) refuse("partitions, which take every column");
}

}  // namespace beacon::lake::delta
