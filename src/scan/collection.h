#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "scan/file_schema.h"
#include "scan/merge.h"
#include "scan/runtime.h"
#include "scan/source.h"

namespace beacon {

struct CollectionFile {
  FileInfo info;
  const FileSchema* schema = nullptr;
  uint64_t rows = 0;
  std::shared_ptr<const Table> table;  // Null if there was no room to keep it.
};

// Many files as one table, pinned to the versions that were listed. Immutable; share freely across threads.
class Collection {
 public:
  // Lists the files and reads their metadata, in parallel.
  Collection(Source source, Runtime& runtime);

  const Source& source() const { return source_; }
  const std::vector<CollectionFile>& files() const { return files_; }
  const std::vector<Column>& columns() const { return columns_; }
  double rows() const { return rows_; }
  uint64_t bytes() const { return bytes_; }

  std::shared_ptr<const Table> TableOf(const CollectionFile& file) const;

  // For a query that uses the column: gives its notices, and throws if it cannot be read.
  void CheckUse(size_t column, Runtime& runtime) const;

 private:
  Source source_;
  SchemaPool schemas_;
  std::vector<CollectionFile> files_;
  std::vector<Column> columns_;
  double rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace beacon
