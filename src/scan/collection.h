#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "scan/file_schema.h"
#include "scan/index/file_index.h"
#include "scan/members.h"
#include "scan/merge.h"
#include "scan/places/nearest.h"
#include "scan/runtime.h"
#include "scan/source.h"

namespace beacon {

struct CollectionFile {
  const FileSchema* schema = nullptr;  // Null if the file could not be read.
  uint64_t rows = 0;
  std::shared_ptr<const Table> table;    // Null if there was no room to keep it.
  const MemberLayout* layout = nullptr;  // In place of it, for a member that shares one.
};

// Many files as one table, pinned to the versions that were listed. Thread-safe.
class Collection {
 public:
  // Lists the files, and takes their metadata from the index or reads it, in parallel.
  Collection(Source source, Runtime& runtime);
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;
  // Adds to the index what has been learnt.
  ~Collection();

  const Source& source() const { return source_; }
  const std::vector<CollectionFile>& files() const { return files_; }
  const std::vector<Column>& columns() const { return columns_; }
  double rows() const { return rows_; }
  uint64_t bytes() const { return bytes_; }

  const FileInfo& InfoOf(size_t file) const { return listing_.files[file]; }
  const Member* MemberOf(size_t file) const { return listing_.MemberOf(file); }
  FileIndex& index() const { return index_; }
  NearestCells& nearest() const { return nearest_; }

  // An unreadable file in a partition folder fails only the queries that need that partition. These throw its error.
  void CheckReadable(size_t file) const;
  void CheckAllReadable() const;

  std::shared_ptr<const Table> TableOf(size_t file) const;

 private:
  void ReadMetadata(Runtime& runtime);
  void ReadFiles(const std::vector<size_t>& numbers, Runtime& runtime);
  // Returns those that must be read in full.
  std::vector<size_t> ShareLayouts(const std::vector<std::pair<size_t, size_t>>& followers);
  void CheckOptions(const std::vector<SchemaSample>& samples) const;

  Source source_;
  Listing listing_;
  SchemaPool schemas_;
  mutable FileIndex index_;
  mutable NearestCells nearest_{*this};
  std::map<size_t, std::string> failures_;
  std::vector<CollectionFile> files_;
  std::vector<std::shared_ptr<const MemberLayout>> layouts_;
  uint64_t kept_bytes_ = 0;
  std::vector<Column> columns_;
  double rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace beacon
