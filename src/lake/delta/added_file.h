#pragma once

#include "lake/delta/table.h"

namespace beacon::lake::delta {

class AddedFile final : public DataFile {
 public:
  AddedFile(const Table& table, const FileAction& action) : table_(table), action_(action) {}

  std::optional<duckdb::Value> PartitionValue(size_t column) const override;
  bool MayPass(size_t column, const duckdb::TableFilter& filter) const override;
  Deletes ReadDeletes(duckdb::ClientContext& context) const override;
  std::string Path() const override { return PathOf(table_, table_.root, action_.path); }
  int64_t Size() const override { return action_.size; }

 private:
  Range RangeOf(const Field& field) const;

  const Table& table_;
  const FileAction& action_;
};

}  // namespace beacon::lake::delta
