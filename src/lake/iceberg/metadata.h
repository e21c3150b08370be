#pragma once

#include <map>

#include "lake/json.h"
#include "lake/snapshot.h"

namespace beacon::lake::iceberg {

struct PartitionField {
  int32_t source_id = 0;
  std::string transform;
};

// A table's current file of metadata.
class Metadata {
 public:
  // `location` is the table's folder, or that file.
  Metadata(const Store& store, const std::string& location);

  const std::string& root() const { return root_; }
  const std::string& path() const { return path_; }
  Json json() const { return text_->root(); }

  // The errors of these leave the path to the caller. Without an id, the current one; null for a table without any.
  Json SnapshotWithId(std::optional<int64_t> id) const;
  std::vector<Field> Schema(std::optional<int64_t> id) const;
  // From the newest schema that has it, for a column that has since been dropped.
  Field ColumnWithId(int32_t id) const;
  std::map<int64_t, std::vector<PartitionField>> PartitionSpecs() const;

  // Where a recorded file lies now that the table may have moved. Throws if it is not in the table.
  std::string PathOf(std::string_view recorded) const;

 private:
  std::vector<Json> Schemas() const;
  std::vector<Field> FieldsOf(Json schema) const;

  std::string root_;
  std::string path_;
  std::optional<JsonText> text_;
  std::vector<std::string> prefixes_;
  std::map<int64_t, std::vector<std::string>> mapped_names_;
};

// Without its scheme and host, which one file is recorded with and without.
std::string_view BarePath(std::string_view recorded);

}  // namespace beacon::lake::iceberg
