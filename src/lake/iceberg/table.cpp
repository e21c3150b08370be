#include "lake/iceberg/table.h"

#include "common/error.h"
#include "lake/iceberg/bounds.h"
#include "lake/iceberg/delete_index.h"
#include "sql/rows/row_table.h"

namespace beacon::lake::iceberg {
namespace {

using duckdb::Value;
using Spec = std::vector<PartitionField>;

// Bounds only save time, so those that cannot be understood are passed over.
template <typename MakeRange>
bool MayPassIn(const MakeRange& make_range, const duckdb::TableFilter& filter) try {
  return make_range().MayPass(filter);
} catch (const Error&) {
  return true;
} catch (const duckdb::InvalidInputException&) {
  return true;
}

class ListedFile final : public DataFile {
 public:
  ListedFile(const Snapshot& table, const Entry& entry, const Spec& spec, const DeleteIndex& deletes)
      : table_(table), entry_(entry), spec_(spec), deletes_(deletes) {
    if (entry.partition.size() != spec.size()) throw Error("{}: its partition does not fit its spec", entry.path);
  }

  std::optional<Value> PartitionValue(size_t column) const override {
    const Field& field = table_.fields[column];
    for (size_t i = 0; i < spec_.size(); ++i) {
      if (spec_[i].source_id == field.id && spec_[i].transform == "identity")
        return entry_.partition[i] ? ValueOfBytes(entry_.partition[i].Binary(), field.type) : Value(field.type);
    }
    return std::nullopt;
  }

  bool MayPass(size_t column, const duckdb::TableFilter& filter) const override {
    const Field& field = table_.fields[column];
    for (size_t i = 0; i < spec_.size(); ++i) {
      if (spec_[i].source_id != field.id || !entry_.partition[i]) continue;
      const std::string value = entry_.partition[i].Binary();
      if (!MayPassIn([&] { return RangeOfPartitions(spec_[i].transform, field.type, value, value); }, filter))
        return false;
    }
    return field.type.IsNested() || MayPassIn([&] { return RangeOf(field); }, filter);
  }

  Deletes ReadDeletes(duckdb::ClientContext& context) const override { return deletes_.Of(context, entry_); }
  std::string Path() const override { return entry_.path; }
  int64_t Size() const override { return entry_.details["file_size_in_bytes"].IntegerOr(0); }

 private:
  Range RangeOf(const Field& field) const {
    const auto of = [&](const char* name) { return entry_.details[name].ValueWithKey(field.id.value_or(-1)); };
    const auto bound = [&](const Avro& bytes) {
      return bytes && field.type != duckdb::LogicalType::UUID ? ValueOfBytes(bytes.Text(), field.type) : Value();
    };
    const int64_t nulls = of("null_value_counts").IntegerOr(-1);
    return {bound(of("lower_bounds")), bound(of("upper_bounds")), nulls != 0,
            nulls != entry_.details.Need("record_count").Integer(),
            field.type.IsFloating() && of("nan_value_counts").IntegerOr(-1) != 0};
  }

  const Snapshot& table_;
  const Entry& entry_;
  const Spec& spec_;
  const DeleteIndex& deletes_;
};

class Table final : public Snapshot {
 public:
  Table(std::shared_ptr<const Store> files, const std::string& location, std::optional<int64_t> id)
      : metadata_(*files, location) {
    store = std::move(files);
    root = metadata_.root();
    pinned_arguments = {metadata_.path(), id ? Value::BIGINT(*id) : Value()};
    std::string list;
    NamingTheFile(metadata_.path(), [&] {
      const Json snapshot = metadata_.SnapshotWithId(id);
      fields =
          metadata_.Schema(id && snapshot["schema-id"] ? std::optional(snapshot["schema-id"].Integer()) : std::nullopt);
      specs_ = metadata_.PartitionSpecs();
      if (snapshot && !snapshot["manifests"]) list = metadata_.PathOf(snapshot.Need("manifest-list").Text());
      for (const Json manifest : snapshot["manifests"].Items()) places_.push_back({metadata_.PathOf(manifest.Text())});
    });
    if (!list.empty()) ParseFile(*store, NeedFile(*store, list), [&](Buffer bytes) { ReadList(std::move(bytes)); });
    for (size_t column = 0; column < fields.size(); ++column) {
      const auto is_identity = [&](const PartitionField& part) {
        return part.source_id == fields[column].id && part.transform == "identity";
      };
      if (std::ranges::any_of(specs_, [&](const auto& spec) { return std::ranges::any_of(spec.second, is_identity); }))
        partition_columns.push_back(column);
    }
  }

  DataFiles Files(duckdb::ClientContext& context, const ColumnFilters& filters) const override {
    const DeleteIndex& deletes = *deletes_.Get([&] {
      return std::make_unique<DeleteIndex>(*this, metadata_,
                                           Read(context, [](const ManifestPlace& place) { return place.has_deletes; }));
    });
    const auto all = std::make_shared<std::deque<ListedFile>>();
    DataFiles files{.owners = {all}};
    for (const auto& manifest :
         Read(context, [&](const ManifestPlace& place) { return !place.has_deletes && MayPass(place, filters); })) {
      files.owners.push_back(manifest);
      for (const Entry& entry : manifest->entries)
        files.list.push_back(&all->emplace_back(*this, entry, SpecWithId(entry.spec_id), deletes));
    }
    return files;
  }

 private:
  void ReadList(Buffer bytes) {
    list_ = std::make_unique<AvroFile>(std::move(bytes));
    for (const Avro& value : list_->values()) {
      const AvroRecord manifest(value);
      places_.push_back({metadata_.PathOf(manifest.Need("manifest_path").Text()),
                         manifest.Need("partition_spec_id").Integer(), manifest["sequence_number"].IntegerOr(0),
                         manifest["content"].IntegerOr(0) != 0, manifest["partitions"]});
      for (const std::string_view kind : {"added", "existing"}) {
        if (places_.back().has_deletes) continue;
        estimated_rows += static_cast<uint32_t>(manifest[std::format("{}_rows_count", kind)].IntegerOr(1000));
        file_count += static_cast<uint32_t>(manifest[std::format("{}_files_count", kind)].IntegerOr(
            manifest[std::format("{}_data_files_count", kind)].IntegerOr(0)));
      }
    }
    // The newest is listed first.
    std::ranges::reverse(places_);
  }

  const Spec& SpecWithId(int64_t id) const {
    if (!specs_.contains(id)) throw Error("{}: it has no partition spec {}", metadata_.path(), id);
    return specs_.at(id);
  }

  bool MayPass(const ManifestPlace& place, const ColumnFilters& filters) const {
    if (!place.spec_id || filters.empty()) return true;
    const Spec& spec = SpecWithId(*place.spec_id);
    const std::vector<Avro> summaries = place.summaries.Parts();
    for (size_t i = 0; i < std::min(spec.size(), summaries.size()); ++i) {
      for (const auto& filter : filters) {
        const Field& field = fields[filter.first];
        const auto range_of_summary = [&] {
          const AvroRecord summary(summaries[i]);
          Range range = RangeOfPartitions(spec[i].transform, field.type, summary.Need("lower_bound").Text(),
                                          summary.Need("upper_bound").Text());
          range.may_have_null = summary["contains_null"].IntegerOr(1) != 0;
          return range;
        };
        if (spec[i].source_id == field.id && !MayPassIn(range_of_summary, *filter.second)) return false;
      }
    }
    return true;
  }

  std::vector<std::shared_ptr<const Manifest>> Read(duckdb::ClientContext& context,
                                                    const std::function<bool(const ManifestPlace&)>& is_wanted) const {
    std::vector<const ManifestPlace*> wanted;
    for (const ManifestPlace& place : places_) {
      if (is_wanted(place)) wanted.push_back(&place);
    }
    std::vector<std::shared_ptr<const Manifest>> manifests(wanted.size());
    ForEachFile(context, *this, wanted.size(),
                [&](size_t i) { manifests[i] = std::make_shared<Manifest>(*store, metadata_, *wanted[i]); });
    return manifests;
  }

  Metadata metadata_;
  std::map<int64_t, Spec> specs_;
  std::unique_ptr<AvroFile> list_;
  std::vector<ManifestPlace> places_;
  mutable Once<std::unique_ptr<DeleteIndex>> deletes_;
};

}  // namespace

std::shared_ptr<const Snapshot> Open(std::shared_ptr<const Store> store, const std::string& location,
                                     const Value& snapshot_id) {
  if (snapshot_id.type().IsFloating())
    throw Error("a snapshot id has more digits than a DOUBLE holds; write it in quotes");
  return std::make_shared<Table>(
      std::move(store), location,
      snapshot_id.IsNull() ? std::nullopt : std::optional(ParseInteger(snapshot_id.ToString())));
}

}  // namespace beacon::lake::iceberg
