#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "scan/file_schema.h"
#include "scan/index/shard.h"
#include "scan/runtime.h"
#include "scan/source.h"

namespace beacon {

// What earlier queries have learnt of one listing's files, and what this one learns: a shard for each folder.
// It is only a cache. An entry counts only for the very version of a file that it was made from, and whatever cannot
// be read or written is simply not known. Files are numbered as in the listing. Thread-safe.
class FileIndex {
 public:
  struct Entry {
    const FileSchema* schema = nullptr;  // Null if the file is not in the index.
    uint64_t rows = 0;
  };

  // The arguments must outlive this. With `is_afresh`, what is stored is ignored and replaced.
  FileIndex(const Source& source, const Listing& listing, SchemaPool& schemas, Runtime& runtime,
            bool is_afresh = false);

  Entry Find(size_t file) const { return files_[file].entry; }

  // Each file's ColumnRanges record, or "". It does not change once it has been asked for.
  const std::vector<std::string_view>& RangesOf(const std::string& column, Runtime& runtime);

  // `table` is the file's. One that is made of several files is not indexed.
  void Remember(size_t file, const FileSchema* schema, const Table& table);
  bool CanRememberRanges(size_t file) const { return files_[file].entry.schema != nullptr; }
  void RememberRanges(size_t file, const std::string& column, std::string_view record);

  // Unless `always`, a large shard is not written again for a few new facts.
  // False if some shard could not be written.
  bool Save(bool always = false);

  // Those that have ranges for some file.
  std::set<std::string> RangedColumns() const;

 private:
  static constexpr uint32_t kNowhere = UINT32_MAX;

  struct FileState {
    Entry entry;
    uint64_t version = 0;
    uint32_t shard = 0;
    uint32_t member = 0;  // In Shard::members.
  };

  struct Shard {
    std::string folder;
    std::vector<uint32_t> members;  // Files.
    // The file at each position of the stored shard, which has this checksum.
    std::vector<uint32_t> stored;
    uint32_t checksum = 0;

    std::mutex mutex;
    uint64_t news = 0;
    std::deque<std::string> bytes;                                    // What the views point into.
    std::map<std::string, std::vector<std::string_view>> new_ranges;  // By column, then by member.
  };

  std::string KeyOf(const Shard& shard) const;
  void Load(Shard& shard);
  const FileSchema* SchemaOf(const ShardReader& reader, uint64_t hash);
  uint64_t Save(Shard& shard);

  const Source& source_;
  const Listing& listing_;
  SchemaPool& schemas_;
  bool is_afresh_;
  std::string key_;
  std::vector<FileState> files_;
  std::deque<Shard> shards_;

  std::mutex schemas_mutex_;
  std::unordered_map<uint64_t, const FileSchema*> schemas_by_hash_;
  std::unordered_map<const FileSchema*, std::string> schema_records_;
  std::mutex ranges_mutex_;
  std::map<std::string, std::vector<std::string_view>> ranges_;
};

}  // namespace beacon
