#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "scan/index/file_index.h"
#include "scan/source.h"

// The index of files of any format, as it is for readers that are given no options.
namespace beacon {

// Fills the index with the schema of each file and the ranges of all its variables, a few files at a time.
class Analysis {
 public:
  struct Counts {
    uint64_t analyzed = 0;
    uint64_t up_to_date = 0;
    uint64_t skipped = 0;  // Unreadable, or of a kind that is not indexed.
  };

  // With `force`, files that are up to date are read again. `runtime` must outlive this.
  Analysis(const Source& source, bool force, Runtime& runtime);

  // False when all is done.
  bool Step();

  const Counts& counts() const { return counts_; }
  double progress() const;

 private:
  struct Batch {
    Source source;
    Listing listing;
  };

  bool Analyze(size_t file);

  Runtime& runtime_;
  bool force_;
  std::deque<Batch> batches_;
  std::optional<SchemaPool> schemas_;
  std::optional<FileIndex> index_;  // Of the first batch.
  size_t next_file_ = 0;
  uint64_t file_count_ = 0;
  std::atomic<uint64_t> files_done_ = 0;
  Counts counts_;
};

struct IndexedFile {
  std::string path;
  uint64_t rows = 0;
  uint64_t columns = 0;
  std::vector<std::string> columns_with_ranges;
};

// Those of the source's files whose present version is in the index.
std::vector<IndexedFile> ListIndexedFiles(const Source& source, Runtime& runtime);

}  // namespace beacon
