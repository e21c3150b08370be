#include "lake/delta/actions.h"

#include "common/error.h"
#include "common/text.h"
#include "lake/json.h"
#include "lake/parquet_rows.h"

namespace beacon::lake::delta {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Vector;

template <typename Texts>
Texts TextsOf(Json list) {
  Texts texts;
  for (const Json item : list.Items()) texts.insert(texts.end(), std::string(item.Text()));
  return texts;
}

FileAction FileActionOf(Json action) {
  FileAction file{std::string(action.Need("path").Text()), action["size"].IntegerOr(0), {}, action["stats"].TextOr("")};
  for (const auto& [name, value] : action["partitionValues"].Members())
    file.partition_values.emplace_back(name, value.TextOr(""));
  if (const Json vector = action["deletionVector"]) {
    file.vector = {vector.Need("storageType").TextOr(""), vector.Need("pathOrInlineDv").TextOr(""),
                   vector["offset"].IntegerOr(0), vector.Need("sizeInBytes").Integer(),
                   vector.Need("cardinality").Integer()};
  }
  return file;
}

void AddAction(std::string_view kind, Json action, Actions& actions) {
  if (kind == "add" || kind == "remove") {
    (kind == "add" ? actions.added : actions.removed).push_back(FileActionOf(action));
  } else if (kind == "protocol") {
    actions.protocol = {action.Need("minReaderVersion").Integer(), action.Need("minWriterVersion").Integer(),
                        TextsOf<std::set<std::string>>(action["readerFeatures"]),
                        TextsOf<std::set<std::string>>(action["writerFeatures"])};
  } else if (kind == "metaData") {
    Metadata& metadata =
        actions.metadata.emplace(action["format"]["provider"].TextOr("parquet"), action["schemaString"].TextOr(""),
                                 TextsOf<std::vector<std::string>>(action["partitionColumns"]));
    for (const auto& [key, value] : action["configuration"].Members()) metadata.settings.emplace(key, value.TextOr(""));
  } else if (kind == "sidecar") {
    actions.sidecars.emplace_back(action.Need("path").Text());
  } else if (kind == "commitInfo" && action.is_object()) {
    if (const Json time = action["inCommitTimestamp"]) actions.time_ms = time.Integer();
    actions.operation = action["operation"].is_text() ? action["operation"].Text() : "";
    actions.transaction = action["txnId"].is_text() ? action["txnId"].Text() : "";
  }
}

Field Plain(const std::string& name, LogicalType type = LogicalType::VARCHAR) {
  return {name, std::move(type), {}, {}, {name}};
}

Field Nested(const std::string& name, std::vector<Field> children, LogicalTypeId kind = LogicalTypeId::STRUCT) {
  Field field = Plain(name);
  field.children = std::move(children);
  field.Nest(kind);
  return field;
}

const std::vector<Field>& CheckpointFields() {
  const auto number = [](const char* name) { return Plain(name, LogicalType::BIGINT); };
  const auto list = [](const char* name) { return Nested(name, {Plain("item")}, LogicalTypeId::LIST); };
  const auto map = [](const char* name) { return Nested(name, {Plain("key"), Plain("value")}, LogicalTypeId::MAP); };
  static const std::vector<Field> fields{
      Nested("add", {Plain("path"), number("size"), map("partitionValues"), Plain("stats"),
                     Nested("deletionVector", {Plain("storageType"), Plain("pathOrInlineDv"), number("offset"),
                                               number("sizeInBytes"), number("cardinality")})}),
      Nested("protocol",
             {number("minReaderVersion"), number("minWriterVersion"), list("readerFeatures"), list("writerFeatures")}),
      Nested("metaData", {Nested("format", {Plain("provider")}), Plain("schemaString"), list("partitionColumns"),
                          map("configuration")}),
      Nested("sidecar", {Plain("path")})};
  return fields;
}

Vector& Member(Vector& record, size_t number) { return *duckdb::StructVector::GetEntries(record)[number]; }

std::string TextAt(Vector& texts, size_t row) {
  return FlatVector::IsNull(texts, row) ? "" : FlatVector::GetData<duckdb::string_t>(texts)[row].GetString();
}

int64_t NumberAt(Vector& numbers, size_t row) {
  return FlatVector::IsNull(numbers, row) ? 0 : FlatVector::GetData<int64_t>(numbers)[row];
}

// There may be millions, so these do not go through JSON.
FileAction AddedAt(Vector& add, size_t row) {
  FileAction file{TextAt(Member(add, 0), row), NumberAt(Member(add, 1), row), {}, TextAt(Member(add, 3), row)};
  if (Vector& partitions = Member(add, 2); !FlatVector::IsNull(partitions, row)) {
    const duckdb::list_entry_t entry = duckdb::ListVector::GetData(partitions)[row];
    Vector& pairs = duckdb::ListVector::GetEntry(partitions);
    for (size_t i = entry.offset; i < entry.offset + entry.length; ++i)
      file.partition_values.emplace_back(TextAt(Member(pairs, 0), i), TextAt(Member(pairs, 1), i));
  }
  if (Vector& vector = Member(add, 4); !FlatVector::IsNull(vector, row)) {
    file.vector = {TextAt(Member(vector, 0), row), TextAt(Member(vector, 1), row), NumberAt(Member(vector, 2), row),
                   NumberAt(Member(vector, 3), row), NumberAt(Member(vector, 4), row)};
  }
  return file;
}

}  // namespace

std::string FileAction::Key() const {
  return vector.storage.empty() ? path : std::format("{}\n{}{}@{}", path, vector.storage, vector.text, vector.offset);
}

Actions Actions::OfJson(const Store& store, const FileInfo& file) {
  Actions actions;
  ParseFile(store, file, [&](const Buffer& bytes) {
    if (Trim(AsText(bytes.bytes())).empty()) throw Error("it is empty");
    for (const std::string_view line : Split(AsText(bytes.bytes()), "\n")) {
      if (Trim(line).empty()) continue;
      const JsonText text(line);
      for (const auto& [kind, action] : text.root().Members()) {
        if (action) AddAction(kind, action, actions);
      }
    }
  });
  return actions;
}

Actions Actions::OfParquet(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store,
                           const FileInfo& file) {
  Actions actions;
  ParquetRows::ReadAll(context, store, file, CheckpointFields(), [&](duckdb::DataChunk& rows) {
    for (size_t column = 0; column < rows.ColumnCount(); ++column) {
      for (size_t row = 0; row < rows.size(); ++row) {
        if (FlatVector::IsNull(rows.data[column], row)) continue;
        if (column == 0) {
          // Some writers leave the struct of another kind of action there, with nothing in it.
          if (!FlatVector::IsNull(Member(rows.data[0], 0), row)) actions.added.push_back(AddedAt(rows.data[0], row));
        } else if (!FlatVector::IsNull(Member(rows.data[column], column == 2 ? 1 : 0), row)) {
          const JsonText text(rows.GetValue(column, row).CastAs(context, LogicalType::JSON()).ToString());
          AddAction(CheckpointFields()[column].name, text.root(), actions);
        }
      }
    }
  });
  return actions;
}

}  // namespace beacon::lake::delta
