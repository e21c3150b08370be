#include "sql/rows/remote_parquet.h"

#include <algorithm>
#include <deque>

#include "sql/store_file_system.h"

namespace beacon {
namespace {

using duckdb::ParquetReader;

class RemoteParquetReader final : public ParquetReader {
 public:
  using ParquetReader::ParquetReader;

  bool TryInitializeScan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                         duckdb::LocalTableFunctionState& local) override {
    constexpr uint64_t kBytesAhead = 32 << 20;
    std::vector<ByteRange> ranges;
    while (next_group_ < NumRowGroups() && bytes_ahead_ < kBytesAhead) {
      const duckdb_parquet::RowGroup& group = GetFileMetadata()->row_groups[next_group_];
      const size_t first = ranges.size();
      for (size_t i = 0, count = MayMatch(next_group_) ? column_indexes.size() : 0; i < count; ++i) {
        const size_t n = column_indexes[i].GetPrimaryIndex();
        if (n < root_schema->children.size()) AddRanges(root_schema->children[n], group, ranges);
      }
      uint64_t& bytes = groups_ahead_.emplace_back();
      for (const ByteRange range : std::span(ranges).subspan(first)) bytes += range.size;
      bytes_ahead_ += bytes;
      ++next_group_;
    }
    if (!groups_ahead_.empty()) {
      bytes_ahead_ -= groups_ahead_.front();
      groups_ahead_.pop_front();
    }
    const PinnedFile& pinned = *PinnedFile::Of(file);
    pinned.store->Open(pinned.info)->Prefetch(ranges);
    return ParquetReader::TryInitializeScan(context, global, local);
  }

 private:
  bool MayMatch(size_t group) const {
    if (!filters) return true;
    // It is only a guess, which NaN should not spoil.
    duckdb::ParquetOptions options = parquet_options;
    options.can_have_nan = false;
    return std::ranges::none_of(filters->filters, [&](const auto& filter) {
      const size_t n = column_indexes[filter.first].GetPrimaryIndex();
      if (n >= root_schema->children.size() || expression_map.contains(n)) return false;
      const auto statistics = root_schema->children[n].Stats(*GetFileMetadata(), options, group,
                                                             GetFileMetadata()->row_groups[group].columns);
      return statistics &&
             filter.second->CheckStatistics(*statistics) == duckdb::FilterPropagateResult::FILTER_ALWAYS_FALSE;
    });
  }

  static void AddRanges(const duckdb::ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
                        std::vector<ByteRange>& ranges) {
    for (const duckdb::ParquetColumnSchema& child : column.children) AddRanges(child, group, ranges);
    if (!column.children.empty() || column.column_index >= group.columns.size()) return;
    const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
    const bool has_dictionary = chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset > 0;
    ranges.push_back({static_cast<uint64_t>(has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset),
                      static_cast<uint64_t>(chunk.total_compressed_size)});
  }

  size_t next_group_ = 0;
  std::deque<uint64_t> groups_ahead_;  // Their bytes.
  uint64_t bytes_ahead_ = 0;
};

}  // namespace

duckdb::shared_ptr<duckdb::ParquetReader> OpenRemoteParquet(
    duckdb::ClientContext& context, const duckdb::OpenFileInfo& file, const duckdb::ParquetOptions& options,
    const duckdb::shared_ptr<duckdb::ParquetFileMetadataCache>& footer) {
  return duckdb::make_shared_ptr<RemoteParquetReader>(context, file, options, footer);
}

}  // namespace beacon
