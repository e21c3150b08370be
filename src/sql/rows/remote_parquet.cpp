#include "sql/rows/remote_parquet.h"

#include <algorithm>
#include <deque>

#include "sql/rows/placed_parquet.h"
#include "sql/store_file_system.h"

namespace beacon {
namespace {

using duckdb::ParquetReader;

void AddRanges(const duckdb::ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
               std::vector<ByteRange>& ranges) {
  for (const duckdb::ParquetColumnSchema& child : column.children) AddRanges(child, group, ranges);
  if (!column.children.empty() || column.column_index >= group.columns.size()) return;
  const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
  const bool has_dictionary = chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset > 0;
  ranges.push_back({static_cast<uint64_t>(has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset),
                    static_cast<uint64_t>(chunk.total_compressed_size)});
}

void AddRanges(const ParquetReader& reader, size_t group, std::vector<ByteRange>& ranges) {
  for (const duckdb::ColumnIndex& column : reader.column_indexes) {
    const size_t n = column.GetPrimaryIndex();
    if (n < reader.root_schema->children.size())
      AddRanges(reader.root_schema->children[n], reader.GetFileMetadata()->row_groups[group], ranges);
  }
}

bool MayMatch(const ParquetReader& reader, size_t group) {
  if (!reader.filters) return true;
  // It is only a guess, which NaN should not spoil.
  duckdb::ParquetOptions options = reader.parquet_options;
  options.can_have_nan = false;
  return std::ranges::none_of(reader.filters->filters, [&](const auto& filter) {
    const size_t n = reader.column_indexes[filter.first].GetPrimaryIndex();
    if (n >= reader.root_schema->children.size() || reader.expression_map.contains(n)) return false;
    const auto statistics = reader.root_schema->children[n].Stats(*reader.GetFileMetadata(), options, group,
                                                                  reader.GetFileMetadata()->row_groups[group].columns);
    return statistics &&
           filter.second->CheckStatistics(*statistics) == duckdb::FilterPropagateResult::FILTER_ALWAYS_FALSE;
  });
}

void Prefetch(const ParquetReader& reader, std::span<const ByteRange> ranges) {
  const PinnedFile& pinned = *PinnedFile::Of(reader.file);
  pinned.store->Open(pinned.info)->Prefetch(ranges);
}

class RemoteParquetReader final : public PlacedParquetReader {
 public:
  using PlacedParquetReader::PlacedParquetReader;

  bool TryInitializeScan(duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& global,
                         duckdb::LocalTableFunctionState& local) override {
    constexpr uint64_t kBytesAhead = 32 << 20;
    std::vector<ByteRange> ranges;
    while (next_group_ < NumRowGroups() && bytes_ahead_ < kBytesAhead) {
      const size_t first = ranges.size();
      if (MayMatch(*this, next_group_) && IsInPlace(context, next_group_)) AddRanges(*this, next_group_, ranges);
      uint64_t& bytes = groups_ahead_.emplace_back();
      for (const ByteRange range : std::span(ranges).subspan(first)) bytes += range.size;
      bytes_ahead_ += bytes;
      ++next_group_;
    }
    Prefetch(*this, ranges);
    const bool has_group = PlacedParquetReader::TryInitializeScan(context, global, local);
    for (; !groups_ahead_.empty() && next_group_ - groups_ahead_.size() < next_scanned(); groups_ahead_.pop_front())
      bytes_ahead_ -= groups_ahead_.front();
    return has_group;
  }

 private:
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

void PrefetchRowGroups(const ParquetReader& reader, size_t first, size_t end) {
  std::vector<ByteRange> ranges;
  for (size_t group = first; group < end; ++group) {
    if (MayMatch(reader, group)) AddRanges(reader, group, ranges);
  }
  Prefetch(reader, ranges);
}

}  // namespace beacon
