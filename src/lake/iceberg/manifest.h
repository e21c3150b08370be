#pragma once

#include "lake/avro.h"
#include "lake/iceberg/metadata.h"

namespace beacon::lake::iceberg {

// A manifest, as its list describes it.
struct ManifestPlace {
  std::string path;
  std::optional<int64_t> spec_id;
  int64_t sequence = 0;
  bool has_deletes = false;
  Avro summaries;  // Of each partition field.
};

// A live file in a manifest.
struct Entry {
  enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes, kDeletionVector };

  Content content = Content::kData;
  std::string_view recorded_path;
  std::string path;
  int64_t sequence = 0;
  int64_t spec_id = 0;
  std::vector<Avro> partition;
  AvroRecord details;
};

struct Manifest {
  Manifest(const Store& store, const Metadata& metadata, const ManifestPlace& place);

  std::unique_ptr<AvroFile> file;
  std::vector<Entry> entries;
};

}  // namespace beacon::lake::iceberg
