#include "lake/iceberg/delete_index.h"

#include "common/error.h"
#include "lake/parquet_rows.h"

namespace beacon::lake::iceberg {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalType;

const std::vector<Field>& PositionFields() {
  static const std::vector<Field> fields{
      {"file_path", LogicalType::VARCHAR, {}, {}, {"file_path"}, duckdb::Value(), true},
      {"pos", LogicalType::BIGINT, {}, {}, {"pos"}, duckdb::Value(), true}};
  return fields;
}

}  // namespace

DeleteIndex::DeleteIndex(const Snapshot& table, const Metadata& metadata,
                         std::vector<std::shared_ptr<const Manifest>> manifests)
    : table_(table), metadata_(metadata), manifests_(std::move(manifests)), specs_(metadata.PartitionSpecs()) {
  for (const auto& manifest : manifests_) {
    for (const Entry& entry : manifest->entries) {
      const Avro target = entry.details["referenced_data_file"];
      if (entry.content == Entry::Content::kDeletionVector) {
        vectors_.emplace(BarePath(entry.details.Need("referenced_data_file").Text()), &entry);
      } else if (entry.content == Entry::Content::kPositionDeletes) {
        (target ? of_one_file_[BarePath(target.Text())] : partitions_[PartitionKey(entry)].positions)
            .emplace_back(&entry);
      } else {
        std::vector<int32_t> ids;
        for (const Avro& id : entry.details["equality_ids"].Parts()) ids.push_back(static_cast<int32_t>(id.Integer()));
        if (ids.empty()) throw Error("{}: its manifest names no columns for these equality deletes", entry.path);
        KeyFiles& files = partitions_[PartitionKey(entry)].keys[ids];
        files.entries.push_back(&entry);
        files.newest = std::max(files.newest, entry.sequence);
      }
    }
  }
}

// Equal for one partition, though its type may have been widened between two manifests.
std::string DeleteIndex::PartitionKey(const Entry& entry) const {
  const auto spec = specs_.find(entry.spec_id);
  if (spec == specs_.end()) throw Error("{}: the table has no partition spec {}", entry.path, entry.spec_id);
  if (std::ranges::all_of(spec->second, [](const PartitionField& field) { return field.transform == "void"; }))
    return "";
  std::string key = std::to_string(entry.spec_id);
  for (const Avro& value : entry.partition) {
    const std::string text = value ? value.Canonical() : "";
    key += value ? std::format(",{}:{}", text.size(), text) : ",";
  }
  return key;
}

void DeleteIndex::AddPositions(duckdb::ClientContext& context, const PositionFile& file, const Entry& data,
                               Positions& positions) const {
  if (data.sequence > file.entry->sequence) return;
  const auto& by_path = file.by_path.Get([&] {
    std::map<std::string, Positions, std::less<>> all;
    ParquetRows::ReadAll(context, table_.store, NeedFile(*table_.store, file.entry->path), PositionFields(),
                         [&](duckdb::DataChunk& rows) {
                           const auto* paths = FlatVector::GetData<duckdb::string_t>(rows.data[0]);
                           Positions* own = nullptr;
                           for (size_t row = 0; row < rows.size(); ++row) {
                             if (FlatVector::IsNull(rows.data[0], row) || FlatVector::IsNull(rows.data[1], row))
                               throw Error("a position delete is NULL");
                             if (own == nullptr || paths[row] != paths[row - 1])
                               own = &all[std::string(BarePath(paths[row].GetString()))];
                             own->add(static_cast<uint64_t>(FlatVector::GetData<int64_t>(rows.data[1])[row]));
                           }
                         });
    return all;
  });
  if (const auto found = by_path.find(BarePath(data.recorded_path)); found != by_path.end()) positions |= found->second;
}

DeletedKeys DeleteIndex::ReadKeys(duckdb::ClientContext& context, const std::vector<int32_t>& ids,
                                  const KeyFiles& files) const {
  DeletedKeys deleted;
  for (const int32_t id : ids) deleted.fields.push_back(metadata_.ColumnWithId(id));
  for (Field& field : deleted.fields) field.is_required = true;
  for (const Entry* entry : files.entries) {
    ParquetRows::ReadAll(
        context, table_.store, NeedFile(*table_.store, entry->path), deleted.fields, [&](duckdb::DataChunk& rows) {
          duckdb::Vector keys(LogicalType::BLOB);
          DeletedKeys::Encode(rows, keys);
          for (size_t row = 0; row < rows.size(); ++row) {
            int64_t& sequence = deleted.sequences[FlatVector::GetData<duckdb::string_t>(keys)[row].GetString()];
            sequence = std::max(sequence, entry->sequence);
          }
        });
  }
  return deleted;
}

Deletes DeleteIndex::Of(duckdb::ClientContext& context, const Entry& data) const {
  Deletes deletes{.sequence = data.sequence};
  const std::string_view path = BarePath(data.recorded_path);
  // A deletion vector has all of a file's earlier position deletes.
  bool has_vector = false;
  for (auto [next, end] = vectors_.equal_range(path); next != end; ++next) {
    const Entry& vector = *next->second;
    if (data.sequence > vector.sequence) continue;
    deletes.positions |=
        ReadDeletionVector(*table_.store, vector.path, vector.details.Need("content_offset").Integer());
    has_vector = true;
  }
  const auto add_positions = [&](const std::deque<PositionFile>& files) {
    for (const PositionFile& file : files) {
      if (!has_vector) AddPositions(context, file, data, deletes.positions);
    }
  };
  if (of_one_file_.contains(path)) add_positions(of_one_file_.at(path));
  for (const std::string& key :
       partitions_.empty() ? std::set<std::string>() : std::set<std::string>{"", PartitionKey(data)}) {
    if (!partitions_.contains(key)) continue;
    add_positions(partitions_.at(key).positions);
    for (const auto& files : partitions_.at(key).keys) {
      if (data.sequence < files.second.newest)
        deletes.keys.push_back(&files.second.keys.Get([&] { return ReadKeys(context, files.first, files.second); }));
    }
  }
  return deletes;
}

}  // namespace beacon::lake::iceberg
