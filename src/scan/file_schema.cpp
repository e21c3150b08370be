#include "scan/file_schema.h"

namespace beacon {

FileSchema::FileSchema(std::vector<ColumnInfo> columns) : columns_(std::move(columns)) {
  by_name_.reserve(columns_.size());
  for (const ColumnInfo& column : columns_) by_name_.emplace(column.name, &column);
}

const ColumnInfo* FileSchema::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const FileSchema* SchemaPool::Intern(std::vector<ColumnInfo> columns) {
  const std::hash<std::string> hash_text;
  size_t hash = 0;
  for (const ColumnInfo& column : columns) {
    hash = (hash * 0x9E3779B97F4A7C15) + hash_text(column.name) + static_cast<size_t>(column.type.value);
    if (!column.notice.empty()) hash += hash_text(column.notice);
    if (!column.problem.empty()) hash += hash_text(column.problem);
  }
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (entry->second->columns() == columns) return entry->second.get();
  }
  return by_hash_.emplace(hash, std::make_unique<FileSchema>(std::move(columns)))->second.get();
}

}  // namespace beacon
