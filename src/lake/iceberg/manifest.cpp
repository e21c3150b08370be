#include "lake/iceberg/manifest.h"

#include "common/error.h"
#include "common/text.h"

namespace beacon::lake::iceberg {
namespace {

constexpr int64_t kDeleted = 2;

Entry::Content ContentOf(const AvroRecord& details) {
  const int64_t content = details["content"].IntegerOr(0);
  const std::string format = AsciiLower(details.Need("file_format").Text());
  if (content < 0 || content > 2) throw Error("a file has the unknown content {}", content);
  if (details["key_metadata"] && !details["key_metadata"].Text().empty()) throw Error("encryption is not supported");
  if (format == "puffin" && content == 1) return Entry::Content::kDeletionVector;
  if (format != "parquet") throw Error("it lists {} files, which are not supported", duckdb::StringUtil::Upper(format));
  return static_cast<Entry::Content>(content);
}

}  // namespace

Manifest::Manifest(const Store& store, const Metadata& metadata, const ManifestPlace& place) {
  ParseFile(store, NeedFile(store, place.path), [&](Buffer bytes) {
    file = std::make_unique<AvroFile>(std::move(bytes));
    const std::string_view own_spec = file->Metadata("partition-spec-id");
    const int64_t spec_id = place.spec_id.value_or(own_spec.empty() ? 0 : ParseInteger(own_spec));
    entries.reserve(file->values().size());
    for (const Avro& value : file->values()) {
      const AvroRecord entry(value);
      if (entry.Need("status").Integer() == kDeleted) continue;
      AvroRecord details(entry.Need("data_file"));
      const std::string_view recorded = details.Need("file_path").Text();
      const Entry::Content content = ContentOf(details);
      if ((content != Entry::Content::kData) != place.has_deletes) throw Error("it mixes data files and delete files");
      entries.push_back({content, recorded, metadata.PathOf(recorded),
                         entry["sequence_number"].IntegerOr(place.sequence), spec_id, details["partition"].Parts(),
                         std::move(details)});
    }
  });
}

}  // namespace beacon::lake::iceberg
