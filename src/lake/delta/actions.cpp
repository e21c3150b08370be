#include "lake/delta/actions.h"

#include <deque>
#include <mutex>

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

template <typename Result>
Result TextsOf(Json list) {
  Result texts;
  for (const Json item : list.Items()) texts.insert(texts.end(), std::string(item.Text()));
  return texts;
}

std::string_view Keep(std::string_view text, Arena& arena) {
  char* copy = std::pmr::polymorphic_allocator<char>(&arena).allocate(text.size());
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

std::span<FileAction::PartitionValue> NewPartitionValues(size_t count, Arena& arena) {
  auto* values = std::pmr::polymorphic_allocator<FileAction::PartitionValue>(&arena).allocate(count);
  std::uninitialized_default_construct_n(values, count);
  return {values, count};
}

const VectorPlace* Keep(const VectorPlace& place, Arena& arena) {
  return std::pmr::polymorphic_allocator<>(&arena).new_object<VectorPlace>(
      Keep(place.storage, arena), Keep(place.text, arena), place.offset, place.size, place.count);
}

FileAction FileActionOf(Json action, Arena& arena) {
  const auto text_of = [&](Json text) { return text ? Keep(text.Text(), arena) : ""; };
  const auto members = action["partitionValues"].Members();
  const std::span partitions = NewPartitionValues(members.size(), arena);
  for (size_t i = 0; i < members.size(); ++i)
    partitions[i] = {Keep(members[i].first, arena), text_of(members[i].second)};
  FileAction file{text_of(action.Need("path")), action["size"].IntegerOr(0), partitions, text_of(action["stats"])};
  if (const Json vector = action["deletionVector"]) {
    file.vector =
        Keep({vector.Need("storageType").Text(), vector.Need("pathOrInlineDv").Text(), vector["offset"].IntegerOr(0),
              vector.Need("sizeInBytes").Integer(), vector.Need("cardinality").Integer()},
             arena);
  }
  return file;
}

void AddAction(std::string_view kind, Json action, Actions& actions) {
  if (kind == "add" || kind == "remove") {
    (kind == "add" ? actions.added : actions.removed).push_back(FileActionOf(action, *actions.arenas.at(0)));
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

// A checkpoint is mostly one row group, so the threads share out its columns. Each part starts with some of `add`.
enum class Part : uint8_t { kStatistics, kPaths, kPartitions, kRest };
constexpr size_t kPartCount = 4;

std::vector<Field> FieldsOf(Part part) {
  const auto number = [](const char* name) { return Plain(name, LogicalType::BIGINT); };
  const auto list = [](const char* name) { return Nested(name, {Plain("item")}, LogicalTypeId::LIST); };
  const auto map = [](const char* name) { return Nested(name, {Plain("key"), Plain("value")}, LogicalTypeId::MAP); };
  if (part == Part::kStatistics) return {Nested("add", {Plain("stats")})};
  if (part == Part::kPaths) return {Nested("add", {Plain("path"), number("size")})};
  if (part == Part::kPartitions) return {Nested("add", {map("partitionValues")})};
  return {Nested("add", {Nested("deletionVector", {Plain("storageType"), Plain("pathOrInlineDv"), number("offset"),
                                                   number("sizeInBytes"), number("cardinality")})}),
          Nested("protocol", {number("minReaderVersion"), number("minWriterVersion"), list("readerFeatures"),
                              list("writerFeatures")}),
          Nested("metaData", {Plain("schemaString"), Nested("format", {Plain("provider")}), list("partitionColumns"),
                              map("configuration")}),
          Nested("sidecar", {Plain("path")})};
}

Vector& Member(Vector& record, size_t number) { return *duckdb::StructVector::GetEntries(record)[number]; }

// The values of a flat vector. NULL is empty, or 0.
template <typename T>
class Cells {
 public:
  explicit Cells(Vector& vector) : data_(FlatVector::GetData<T>(vector)), validity_(FlatVector::Validity(vector)) {}

  auto operator[](size_t row) const {
    if constexpr (std::is_same_v<T, duckdb::string_t>) {
      return validity_.RowIsValid(row) ? std::string_view(data_[row].GetData(), data_[row].GetSize()) : "";
    } else {
      return validity_.RowIsValid(row) ? data_[row] : T{};
    }
  }

 private:
  const T* data_;
  const duckdb::ValidityMask& validity_;
};

using Texts = Cells<duckdb::string_t>;
using Numbers = Cells<int64_t>;

void ReadPartitions(Vector& maps, std::span<FileAction> files, Arena& arena) {
  const Cells<duckdb::list_entry_t> entries(maps);
  const Texts names(Member(duckdb::ListVector::GetEntry(maps), 0));
  const Texts values(Member(duckdb::ListVector::GetEntry(maps), 1));
  for (size_t row = 0; row < files.size(); ++row) {
    const duckdb::list_entry_t entry = entries[row];
    const std::span own = NewPartitionValues(entry.length, arena);
    for (size_t i = 0; i < own.size(); ++i)
      own[i] = {Keep(names[entry.offset + i], arena), Keep(values[entry.offset + i], arena)};
    files[row].partition_values = own;
  }
}

void ReadVectors(Vector& vectors, std::span<FileAction> files, Arena& arena) {
  const Texts storages(Member(vectors, 0));
  for (size_t row = 0; row < files.size(); ++row) {
    if (storages[row].empty()) continue;
    files[row].vector = Keep({storages[row], Texts(Member(vectors, 1))[row], Numbers(Member(vectors, 2))[row],
                              Numbers(Member(vectors, 3))[row], Numbers(Member(vectors, 4))[row]},
                             arena);
  }
}

// Sets only the members of `files` that are in the part.
void ReadAdded(Part part, Vector& add, std::span<FileAction> files, Arena& arena) {
  if (part == Part::kPartitions) {
    ReadPartitions(Member(add, 0), files, arena);
  } else if (part == Part::kRest) {
    ReadVectors(Member(add, 0), files, arena);
  } else {
    const Texts texts(Member(add, 0));
    for (size_t row = 0; row < files.size(); ++row)
      (part == Part::kPaths ? files[row].path : files[row].statistics) = Keep(texts[row], arena);
  }
  if (part != Part::kPaths) return;
  const Numbers sizes(Member(add, 1));
  for (size_t row = 0; row < files.size(); ++row) files[row].size = sizes[row];
}

// Some writers leave the struct of another kind of action there, with nothing in it.
void ReadOtherActions(duckdb::ClientContext& context, std::span<const Field> fields, duckdb::DataChunk& rows,
                      Actions& actions) {
  for (size_t column = 1; column < fields.size(); ++column) {
    const duckdb::ValidityMask& is_set = FlatVector::Validity(Member(rows.data[column], 0));
    for (size_t row = 0; row < rows.size(); ++row) {
      if (!is_set.RowIsValid(row)) continue;
      const JsonText text(rows.GetValue(column, row).CastAs(context, LogicalType::JSON()).ToString());
      AddAction(fields[column].name, text.root(), actions);
    }
  }
}

}  // namespace

std::string FileAction::Key() const {
  return vector == nullptr ? std::string(path)
                           : std::format("{}\n{}{}@{}", path, vector->storage, vector->text, vector->offset);
}

Actions Actions::OfJson(const Store& store, const FileInfo& file) {
  Actions actions;
  actions.arenas.push_back(std::make_unique<Arena>());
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
                           const FileInfo& file, const ParallelFor& parallel) {
  Actions actions;
  actions.arenas.resize(kPartCount);
  // A batch of rows at a time, as the count in the file's footer may be false.
  std::deque<std::vector<FileAction>> batches;
  std::mutex mutex;
  parallel(kPartCount, [&](size_t number) {
    const auto part = static_cast<Part>(number);
    const std::vector<Field> fields = FieldsOf(part);
    actions.arenas[number] = std::make_unique<Arena>();
    size_t next = 0;
    ParquetRows::ReadAll(context, store, file, fields, [&](duckdb::DataChunk& rows) {
      std::unique_lock lock(mutex);
      const std::span<FileAction> batch = next < batches.size() ? batches[next] : batches.emplace_back(rows.size());
      lock.unlock();
      ++next;
      if (batch.size() != rows.size()) throw Error("it is damaged: its columns differ in length");
      ReadAdded(part, rows.data[0], batch, *actions.arenas[number]);
      ReadOtherActions(context, fields, rows, actions);
    });
  });
  actions.added.reserve(batches.empty() ? 0 : batches.size() * batches[0].size());
  for (const std::vector<FileAction>& batch : batches)
    std::ranges::copy_if(batch, std::back_inserter(actions.added),
                         [](const FileAction& added) { return !added.path.empty(); });
  return actions;
}

}  // namespace beacon::lake::delta
