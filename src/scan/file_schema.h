#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cf/table.h"

namespace beacon {

// The columns of one file, or of all the files that have the same ones.
class FileSchema {
 public:
  FileSchema(std::vector<ColumnInfo> columns, std::vector<std::string> dimensions);
  FileSchema(const FileSchema&) = delete;
  FileSchema& operator=(const FileSchema&) = delete;
  ~FileSchema() = default;

  const std::vector<ColumnInfo>& columns() const { return columns_; }

  // All that the files have, on the grid or not.
  const std::vector<std::string>& dimensions() const { return dimensions_; }

  // The first column of that exact name, or null.
  const ColumnInfo* Find(std::string_view name) const;

 private:
  std::vector<ColumnInfo> columns_;
  std::vector<std::string> dimensions_;
  std::unordered_map<std::string_view, const ColumnInfo*> by_name_;
};

// Keeps one FileSchema for each distinct list of columns. Thread-safe.
class SchemaPool {
 public:
  // The result lives as long as the pool.
  const FileSchema* Intern(std::vector<ColumnInfo> columns, std::vector<std::string> dimensions);
  const FileSchema* Intern(const Table& table);

 private:
  std::mutex mutex_;
  std::unordered_multimap<size_t, std::unique_ptr<FileSchema>> by_hash_;
};

}  // namespace beacon
