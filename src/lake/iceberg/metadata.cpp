#include "lake/iceberg/metadata.h"

#include <charconv>
#include <ranges>

#include "common/error.h"
#include "common/text.h"
#include "lake/avro.h"
#include "storage/glob.h"
#include "storage/url.h"

namespace beacon::lake::iceberg {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using NameMapping = std::map<int64_t, std::vector<std::string>>;

constexpr int64_t kFormatVersion = 3;
constexpr std::array<std::string_view, 3> kEndings{".metadata.json", ".gz.metadata.json", ".metadata.json.gz"};

std::optional<FileInfo> FindWithStem(const Store& store, const std::string& folder, const std::string& stem) {
  for (const std::string_view ending : kEndings) {
    if (auto file = store.Probe(JoinPath(folder, stem + std::string(ending)), 1 << 20)) return file;
  }
  return std::nullopt;
}

std::optional<FileInfo> FindByHint(const Store& store, const std::string& folder) {
  const std::optional<FileInfo> file = store.Probe(JoinPath(folder, "version-hint.text"), 1024);
  std::string hint;
  if (file) ParseFile(store, *file, [&](const Buffer& bytes) { hint = Trim(AsText(bytes.bytes())); });
  if (hint.empty() || hint.size() > 255 || hint.find('/') != std::string::npos) return std::nullopt;
  if (hint.find_first_not_of("0123456789") != std::string::npos || hint.size() > 18)
    return FindWithStem(store, folder, hint.substr(0, hint.find(".metadata.json")));
  // The hint is written after the commit, so it may be behind.
  std::optional<FileInfo> latest;
  for (int64_t version = ParseInteger(hint);; ++version) {
    std::optional<FileInfo> next = FindWithStem(store, folder, std::format("v{}", version));
    if (!next) return latest;
    latest = std::move(next);
  }
}

FileInfo FindCurrent(const Store& store, const std::string& root) {
  const std::string folder = JoinPath(root, "metadata");
  if (std::optional<FileInfo> hinted = FindByHint(store, folder)) return *hinted;
  std::multimap<int64_t, FileInfo> versions;
  for (FileInfo& file : store.List(folder)) {
    std::string_view name = BaseName(file.path);
    if (name.starts_with('v')) name.remove_prefix(1);
    int64_t version = 0;
    if (HasEnding(name, kEndings) && std::from_chars(name.data(), name.data() + name.size(), version).ec == std::errc())
      versions.emplace(version, std::move(file));
  }
  if (versions.empty()) throw Error("{}: it is not an Iceberg table: it has no metadata/*.metadata.json", root);
  if (versions.count(versions.rbegin()->first) > 1) {
    throw Error("{}: only its catalog knows whether {} or {} is current; give that file as the location", root,
                BaseName(versions.rbegin()->second.path), BaseName(std::next(versions.rbegin())->second.path));
  }
  return versions.rbegin()->second;
}

void AddNames(Json entries, NameMapping& names, size_t depth) {
  if (depth > Field::kDeepest) throw Error("its name mapping is nested too deeply");
  for (const Json entry : entries.Items()) {
    for (const Json name : entry["names"].Items()) names[entry["field-id"].IntegerOr(-1)].emplace_back(name.Text());
    AddNames(entry["fields"], names, depth + 1);
  }
}

LogicalType PlainType(std::string_view name, const std::string& column) {
  static const std::map<std::string_view, LogicalType> types{{"boolean", LogicalType::BOOLEAN},
                                                             {"int", LogicalType::INTEGER},
                                                             {"long", LogicalType::BIGINT},
                                                             {"float", LogicalType::FLOAT},
                                                             {"double", LogicalType::DOUBLE},
                                                             {"date", LogicalType::DATE},
                                                             {"time", LogicalType::TIME},
                                                             {"timestamp", LogicalType::TIMESTAMP},
                                                             {"timestamptz", LogicalType::TIMESTAMP_TZ},
                                                             {"timestamp_ns", LogicalType::TIMESTAMP_NS},
                                                             {"timestamptz_ns", LogicalType::TIMESTAMP_NS},
                                                             {"string", LogicalType::VARCHAR},
                                                             {"uuid", LogicalType::UUID},
                                                             {"binary", LogicalType::BLOB},
                                                             {"unknown", LogicalType::INTEGER}};
  if (types.contains(name)) return types.at(name);
  if (name.starts_with("fixed[")) return LogicalType::BLOB;
  if (const std::optional<LogicalType> decimal = DecimalNamed(name)) return *decimal;
  throw Error("'{}' has the type {}, which is not supported", column, name);
}

duckdb::Value DefaultOf(Json given, const Field& field) {
  if (field.type.IsNested()) throw Error("'{}' has a nested initial-default, which is not supported", field.name);
  const std::string_view text = given.Text();
  if (field.type != LogicalType::BLOB) return ValueOfText(text, field.type);
  std::string escaped;
  for (size_t i = 0; i < text.size(); i += 2) escaped += std::format("\\x{}", text.substr(i, 2));
  return duckdb::Value::BLOB(escaped);
}

void SetType(Field& field, Json type, const NameMapping& names, size_t depth) {
  if (depth > Field::kDeepest) throw Error("its schema is nested more than {} deep", Field::kDeepest);
  if (type.is_text()) {
    field.type = PlainType(type.Text(), field.name);
    return;
  }
  const std::string kind = type["type"].TextOr("struct");
  if (kind == "list" || kind == "map") {
    for (const char* part : kind == "list" ? std::vector{"element"} : std::vector{"key", "value"})
      SetType(field.children.emplace_back(field.name), type.Need(part), names, depth + 1);
    field.Nest(kind == "list" ? LogicalTypeId::LIST : LogicalTypeId::MAP);
    return;
  }
  for (const Json member : type.Need("fields").Items()) {
    Field& child = field.children.emplace_back(std::string(member.Need("name").Text()));
    const int64_t id = member.Need("id").Integer();
    child.id = static_cast<int32_t>(id);
    if (names.empty()) child.stored_names = {child.name};
    if (names.contains(id)) child.stored_names = names.at(id);
    child.is_required = member["required"].TextOr("") == "true";
    SetType(child, member.Need("type"), names, depth + 1);
    if (const Json given = member["initial-default"]) child.if_absent = DefaultOf(given, child);
  }
  field.Nest(LogicalTypeId::STRUCT);
}

}  // namespace

std::string_view BarePath(std::string_view recorded) {
  if (const size_t colon = recorded.find(":/"); colon < recorded.find('/')) {
    recorded.remove_prefix(colon + 1);
    if (recorded.starts_with("//")) recorded.remove_prefix(std::min(recorded.find('/', 2), recorded.size()));
  }
  while (recorded.starts_with("./") || recorded.starts_with('/')) recorded.remove_prefix(1);
  return recorded;
}

Metadata::Metadata(const Store& store, const std::string& location) {
  const bool is_file = HasEnding(location, kEndings);
  root_ = is_file ? FolderOf(FolderOf(location)) : location;
  const FileInfo file = is_file ? NeedFile(store, location) : FindCurrent(store, root_);
  path_ = file.path;
  ParseFile(store, file, [&](Buffer bytes) {
    if (AsText(bytes.bytes()).starts_with("\x1f\x8b")) bytes = Inflate(bytes.bytes(), true, uint64_t{1} << 30);
    const Json all = text_.emplace(AsText(bytes.bytes())).root();
    if (const int64_t version = all.Need("format-version").Integer(); version > kFormatVersion)
      throw Error("Iceberg's format version {} is not supported", version);
    if (!all["encryption-keys"].Items().empty()) throw Error("encryption is not supported");
    if (const Json mapping = all["properties"]["schema.name-mapping.default"])
      AddNames(JsonText(mapping.Text()).root(), mapped_names_, 0);
    for (const std::string& folder : {all.Need("location").TextOr(""), store.Resolve(root_)})
      prefixes_.push_back(JoinPath(std::string(BarePath(folder)), ""));
  });
}

Json Metadata::SnapshotWithId(std::optional<int64_t> id) const {
  const int64_t wanted = id.value_or(json()["current-snapshot-id"].IntegerOr(-1));
  if (!id && wanted == -1) return Json();
  for (const Json snapshot : json()["snapshots"].Items()) {
    if (snapshot.Need("snapshot-id").Integer() == wanted) return snapshot;
  }
  throw Error("it has no snapshot {}; iceberg_snapshots lists them", wanted);
}

std::vector<Json> Metadata::Schemas() const {
  return json()["schemas"] ? json()["schemas"].Items() : std::vector{json().Need("schema")};
}

std::vector<Field> Metadata::FieldsOf(Json schema) const {
  Field all{"the schema"};
  SetType(all, schema, mapped_names_, 0);
  if (all.type.id() != LogicalTypeId::STRUCT) throw Error("its schema has no columns");
  return std::move(all.children);
}

std::vector<Field> Metadata::Schema(std::optional<int64_t> id) const {
  const int64_t wanted = id.value_or(json()["current-schema-id"].IntegerOr(0));
  for (const Json schema : Schemas()) {
    if (!json()["schemas"] || schema["schema-id"].IntegerOr(0) == wanted) return FieldsOf(schema);
  }
  throw Error("it has no schema {}", wanted);
}

Field Metadata::ColumnWithId(int32_t id) const {
  const std::vector<Json> schemas = Schemas();
  for (const Json schema : std::views::reverse(schemas)) {
    for (Field& field : FieldsOf(schema)) {
      if (field.id == id) return std::move(field);
    }
  }
  throw Error("equality deletes on a nested field ({}) are not supported", id);
}

std::map<int64_t, std::vector<PartitionField>> Metadata::PartitionSpecs() const {
  std::map<int64_t, std::vector<PartitionField>> specs;
  const auto add = [&](int64_t id, Json fields) {
    std::vector<PartitionField>& spec = specs[id];
    for (const Json field : fields.Items())
      spec.push_back({static_cast<int32_t>(field["source-id"].IntegerOr(-1)), field.Need("transform").TextOr("")});
  };
  for (const Json spec : json()["partition-specs"].Items()) add(spec.Need("spec-id").Integer(), spec["fields"]);
  if (specs.empty()) add(0, json()["partition-spec"]);
  return specs;
}

std::string Metadata::PathOf(std::string_view recorded) const {
  const std::string_view bare = BarePath(recorded);
  for (const std::string& prefix : prefixes_) {
    if (!bare.starts_with(prefix) || ('/' + std::string(bare.substr(prefix.size()))).find("/../") != std::string::npos)
      continue;
    const std::string_view rest = bare.substr(prefix.size());
    return JoinPath(root_, IsUrl(root_) && Url(root_).is_web() ? PercentEncoded(rest, "/=") : rest);
  }
  throw Error("it names '{}', which is outside the table's location", WithoutCredentials(recorded));
}

}  // namespace beacon::lake::iceberg
