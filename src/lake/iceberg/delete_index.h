#pragma once

#include <deque>
#include <map>

#include "common/once.h"
#include "lake/iceberg/manifest.h"

namespace beacon::lake::iceberg {

// Which delete files of a snapshot bear on which data files. Each is read once, when it is first needed. Thread-safe.
class DeleteIndex {
 public:
  DeleteIndex(const Snapshot& table, const Metadata& metadata, std::vector<std::shared_ptr<const Manifest>> manifests);

  Deletes Of(duckdb::ClientContext& context, const Entry& data) const;

 private:
  struct PositionFile {
    const Entry* entry;
    mutable Once<std::map<std::string, Positions, std::less<>>> by_path;
  };

  // Those of one partition that have the same columns.
  struct KeyFiles {
    std::vector<const Entry*> entries;
    int64_t newest = 0;
    mutable Once<DeletedKeys> keys;
  };

  struct Partition {
    std::deque<PositionFile> positions;
    std::map<std::vector<int32_t>, KeyFiles> keys;
  };

  std::string PartitionKey(const Entry& entry) const;
  void AddPositions(duckdb::ClientContext& context, const PositionFile& file, const Entry& data,
                    Positions& positions) const;
  DeletedKeys ReadKeys(duckdb::ClientContext& context, const std::vector<int32_t>& ids, const KeyFiles& files) const;

  const Snapshot& table_;
  const Metadata& metadata_;
  std::vector<std::shared_ptr<const Manifest>> manifests_;
  std::map<int64_t, std::vector<PartitionField>> specs_;
  std::map<std::string, Partition> partitions_;  // The empty key is for those that apply everywhere.
  std::map<std::string_view, std::deque<PositionFile>> of_one_file_;
  std::multimap<std::string_view, const Entry*> vectors_;
};

}  // namespace beacon::lake::iceberg
