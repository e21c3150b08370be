#include "scan/file_schema.h"

#include <algorithm>

namespace beacon {

FileSchema::FileSchema(std::vector<ColumnInfo> columns, std::vector<std::string> dimensions)
    : columns_(std::move(columns)), dimensions_(std::move(dimensions)) {
  by_name_.reserve(columns_.size());
  for (const ColumnInfo& column : columns_) by_name_.emplace(column.name, &column);
}

const ColumnInfo* FileSchema::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const FileSchema* SchemaPool::Intern(const Table& table) {
  std::vector<std::string> dimensions(table.axes().axes.size());
  std::ranges::transform(table.axes().axes, dimensions.begin(), &AxisInfo::name);
  return Intern(table.Columns(), std::move(dimensions));
}

const FileSchema* SchemaPool::Intern(std::vector<ColumnInfo> columns, std::vector<std::string> dimensions) {
  const std::hash<std::string> hash_text;
  size_t hash = 0;
  for (const ColumnInfo& column : columns) {
    hash = (hash * 0x9E3779B97F4A7C15) + hash_text(column.name) + static_cast<size_t>(column.type.value);
    if (!column.units.empty()) hash += hash_text(column.units);
    if (!column.notice.empty()) hash += hash_text(column.notice);
    if (!column.problem.empty()) hash += hash_text(column.problem);
  }
  for (const std::string& dimension : dimensions) hash += hash_text(dimension);
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (entry->second->columns() == columns && entry->second->dimensions() == dimensions) return entry->second.get();
  }
  return by_hash_.emplace(hash, std::make_unique<FileSchema>(std::move(columns), std::move(dimensions)))->second.get();
}

}  // namespace beacon
