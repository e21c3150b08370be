#include "scan/scan.h"

#include <algorithm>

#include "common/checked.h"

namespace beacon {
namespace {

constexpr uint64_t kCacheBytes = 96 << 20;
constexpr size_t kFilesAheadPerThread = 2;

uint64_t ChunkCount(const Array& array) {
  if (!array.is_chunked()) return 0;
  uint64_t count = 1;
  for (size_t axis = 0; axis < array.shape().size(); ++axis) {
    count *= CeilDivide(array.shape()[axis], array.chunk_shape()[axis]);
  }
  return count;
}

Field FieldOf(const FileScan& file, const CollectionFile& entry, const Column& column) {
  if (column.is_file_path) return {.name = column.name, .attribute = &file.path_attribute};
  const ColumnInfo* info = entry.schema->Find(column.name);
  return info != nullptr ? file.table->FieldOf(*info) : Field{};
}

}  // namespace

Scan::Scan(std::shared_ptr<const Collection> collection, ScanRequest request, Runtime& runtime)
    : collection_(std::move(collection)),
      request_(std::move(request)),
      runtime_(runtime),
      cache_(std::min(kCacheBytes, runtime.memory_limit() / 4)),
      cache_reservation_(runtime) {
  for (const size_t column : request_.columns) collection_->CheckUse(column, runtime_);
}

std::optional<Tile> Scan::Next(PredicateEvaluator& evaluator) {
  const size_t file_count = collection_->files().size();
  std::unique_lock lock(mutex_);
  cache_reservation_.GrowTo(cache_.size_bytes());
  while (!pending_.empty() || next_file_ < file_count) {
    runtime_.CheckCancelled();
    if (!pending_.empty() && pending_.front().is_ready) {
      if (pending_.front().failure) std::rethrow_exception(pending_.front().failure);
      if (std::optional<Tile> tile = TakeTile(pending_.front())) return tile;
      pending_.pop_front();
    } else if (next_file_ < file_count && pending_.size() < kFilesAheadPerThread * runtime_.threads()) {
      const size_t number = next_file_++;
      Pending& pending = pending_.emplace_back();
      lock.unlock();
      try {
        Prepare(number, evaluator, pending);
      } catch (...) {
        pending.failure = std::current_exception();
      }
      lock.lock();
      pending.is_ready = true;
      file_is_ready_.notify_all();
    } else {
      file_is_ready_.wait(lock);
    }
  }
  return std::nullopt;
}

std::optional<Tile> Scan::TakeTile(Pending& pending) {
  std::optional<Selection> selection = pending.tiler ? pending.tiler->Next() : std::nullopt;
  if (!selection) {
    if (!pending.has_started) rows_done_ += pending.rows;
    return std::nullopt;
  }
  if (!std::exchange(pending.has_started, true)) ++files_read_;
  Tile tile(pending.file, std::move(*selection));
  tile.number = next_tile_++;
  rows_done_ += static_cast<double>(tile.rows) * pending.rows_per_selected;
  return tile;
}

void Scan::Prepare(size_t number, PredicateEvaluator& evaluator, Pending& pending) {
  const CollectionFile& entry = collection_->files()[number];
  pending.rows = static_cast<double>(entry.rows);
  if (entry.rows == 0) return;
  const auto file = std::make_shared<FileScan>(number, entry.info.path, collection_->TableOf(entry));
  file->fields.reserve(request_.columns.size());
  for (const size_t column : request_.columns) {
    const Field& field = file->fields.emplace_back(FieldOf(*file, entry, collection_->columns()[column]));
    if (field.array) chunks_met_ += ChunkCount(*field.array);
  }
  const Shape& grid = file->table->shape();
  file->selection = SelectAll(grid);
  // What pruning decodes, the tiles will want again.
  file->sharing.assign(file->fields.size(), Sharing::kShared);
  if (!request_.prune) {
    for (size_t i = 0; i < request_.predicates.size(); ++i) {
      if (!request_.predicates[i].is_hint) file->row_predicates.push_back(i);
    }
  } else if (!Prune(file, request_.predicates, evaluator)) {
    return;
  }

  TileShape tiles = ChooseTileShape(grid, file->selection, file->fields);
  for (size_t slot = 0; slot < file->fields.size(); ++slot) {
    const Field& field = file->fields[slot];
    const bool is_coordinate = field.array && field.array->is_chunked() && field.axes.size() < grid.size();
    if (!is_coordinate) file->sharing[slot] = SharingOf(field, grid, tiles);
  }
  pending.rows_per_selected = pending.rows / static_cast<double>(CellCount(ShapeOf(file->selection)));
  pending.tiler.emplace(file->selection, std::move(tiles));
  pending.file = file;
}

void Scan::AddCounts(ReadCounts counts) {
  chunks_read_ += counts.chunks;
  bytes_read_ += counts.bytes;
}

ScanCounts Scan::counts() const {
  const uint64_t bytes = collection_->bytes();
  ScanCounts counts{.files_read = files_read_, .chunks_read = chunks_read_, .bytes_read = bytes_read_};
  counts.files_skipped = collection_->files().size() - counts.files_read;
  counts.chunks_skipped = std::max<uint64_t>(chunks_met_, counts.chunks_read) - counts.chunks_read;
  counts.bytes_skipped = std::max(bytes, counts.bytes_read) - counts.bytes_read;
  return counts;
}

}  // namespace beacon
